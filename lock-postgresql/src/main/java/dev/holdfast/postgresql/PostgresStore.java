package dev.holdfast.postgresql;

import dev.holdfast.BackendUnavailableException;
import dev.holdfast.ClaimInfo;
import dev.holdfast.LockException;
import dev.holdfast.postgresql.client.PostgresErrors;
import dev.holdfast.postgresql.client.Session;
import dev.holdfast.postgresql.client.Sessions;
import dev.holdfast.postgresql.client.Sessions.Work;
import dev.holdfast.postgresql.client.Source;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.ClaimState;
import dev.holdfast.spi.ClaimState.Status;
import dev.holdfast.spi.ClaimStore;
import dev.holdfast.spi.Deadline;
import dev.holdfast.spi.JobStore;
import dev.holdfast.spi.StoreContext;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One client's claims. Each request is one call of a procedure in {@code claims-1.sql}.
 *
 * <p>A deadline counts from before the call that stored or extended the claim was sent. The server
 * reads its wall clock later than that, so this assumes only that the clock does not step forward.
 */
final class PostgresStore implements ClaimStore {
  private static final Logger LOG = LoggerFactory.getLogger(PostgresStore.class);
  private static final int CLAIMS_PER_REQUEST = 1_000;

  // What the procedures answer for a claim that does not hold, beside 0.
  private static final long WAITS_UNANNOUNCED = -1;
  private static final long ASK_AGAIN = -2;

  private final StoreContext context;
  private final int timeoutMillis;
  private final int ttlMillis;
  private final ClaimSecrets ownClaims = new ClaimSecrets();

  /** The ids of exclusive claims that had to wait, and so will probably have a successor. */
  private final Set<String> contended = ConcurrentHashMap.newKeySet();

  private final Sessions sessions;
  private final Waiters waiters;
  private volatile boolean prepared;
  private volatile boolean usedSinceSweep;
  private volatile Deadline nextSweep = Deadline.after(Duration.ZERO);

  PostgresStore(StoreContext context, Source source) {
    this.context = context;
    timeoutMillis = Math.toIntExact(context.timeout().toMillis());
    ttlMillis = Math.toIntExact(context.ttl().plusNanos(999_999).toMillis());
    sessions = new Sessions(context, source, () -> !ownClaims.isEmpty());
    waiters = new Waiters(context, source, sessions, ownClaims);
  }

  @Override
  public ClaimState place(Claim claim, boolean queue) {
    long deadline = deadline();
    ClaimState state = ClaimState.absent();
    String secret = ownClaims.add(claim.id());
    try {
      state =
          state(
              claim,
              callSmall((session, repeated) -> place(session, claim, secret, queue, repeated)));
      if (state.status() == Status.WAITING && claim.limit() == 1) {
        contended.add(claim.id());
      }
      return state.status() == Status.ABSENT ? state : state.until(deadline);
    } finally {
      if (state.status() == Status.ABSENT) {
        forget(claim);
      }
    }
  }

  /** The ended claims that are in the way go in steps, and until then the lock is not busy. */
  private Optional<Long> place(
      Session session, Claim claim, String secret, boolean queue, boolean repeated)
      throws SQLException {
    Deadline limit = Deadline.after(context.timeout());
    do {
      Optional<Long> answer =
          session
              .query(
                  "CALL holdfast.place(?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                  row -> Optional.ofNullable(row.getObject(1, Long.class)),
                  timeoutMillis,
                  context.namespace(),
                  claim.key(),
                  claim.id(),
                  claim.limit(),
                  context.owner(),
                  secret,
                  ttlMillis,
                  queue,
                  repeated)
              .get(0);
      if (queue || !answer.equals(Optional.of(ASK_AGAIN))) {
        return answer;
      }
    } while (!limit.hasPassed());
    throw new SQLException("too many expired claims to delete in time on " + claim.key(), "54000");
  }

  @Override
  public List<ClaimState> renew(List<Claim> claims) {
    sessions.trim();
    sweepIfDue();
    return inPages(claims, this::renewPage);
  }

  private List<ClaimState> renewPage(List<Claim> page) {
    long deadline = deadline();
    String sql = "CALL holdfast.renew(?, ?::text[], ?)";
    Work<List<Optional<Long>>> renewal =
        (session, repeated) ->
            session.query(sql, PostgresStore::answers, timeoutMillis, ids(page), ttlMillis).get(0);
    return states(page, sessions.callFirst(onSchema(renewal))).stream()
        .map(state -> state.status() == Status.ABSENT ? state : state.until(deadline))
        .toList();
  }

  @Override
  public List<ClaimState> check(List<Claim> claims) {
    return inPages(claims, this::checkPage);
  }

  private List<ClaimState> checkPage(List<Claim> page) {
    String sql = "CALL holdfast.check_claims(?, ?::text[])";
    Work<List<Optional<Long>>> check =
        (session, repeated) ->
            session.query(sql, PostgresStore::answers, timeoutMillis, ids(page)).get(0);
    return states(page, page.size() == 1 ? callSmall(check) : call(check));
  }

  @Override
  public boolean remove(Claim claim) {
    try {
      return callSmall((session, repeated) -> remove(session, claim) || repeated);
    } finally {
      forget(claim);
    }
  }

  private boolean remove(Session session, Claim claim) throws SQLException {
    String sql =
        contended.contains(claim.id())
            ? "CALL holdfast.pass_on(?, ?, ?, ?)"
            : "CALL holdfast.remove(?, ?, ?, ?, false)";
    return session
        .query(
            sql,
            row -> row.getBoolean(1),
            timeoutMillis,
            context.namespace(),
            claim.key(),
            claim.id())
        .get(0);
  }

  private void forget(Claim claim) {
    ownClaims.remove(claim.id());
    contended.remove(claim.id());
    sessions.trim();
  }

  @Override
  public boolean evict(String key, String claimId) {
    String sql = "CALL holdfast.remove(?, ?, ?, ?, true)";
    Work<List<Boolean>> eviction =
        (session, repeated) ->
            session.query(
                sql, row -> row.getBoolean(1), timeoutMillis, context.namespace(), key, claimId);
    // Text in the database cannot hold a NUL, and its encoding may lack other characters.
    return claimId.matches("\\p{Graph}+") && call(eviction).get(0);
  }

  /** Marks a claim for a {@link Fence}, and returns the procedure's verdict. */
  String fence(Claim claim, long fence, long witness, String role) {
    String sql = "CALL holdfast.fence(?, ?, ?, ?, ?)";
    return call(
        (session, repeated) ->
            session
                .query(
                    sql, row -> row.getString(1), timeoutMillis, claim.id(), fence, witness, role)
                .get(0));
  }

  @Override
  public List<ClaimInfo> inspect(String key) {
    return call((session, repeated) -> Inspector.inspect(session, context.namespace(), key));
  }

  @Override
  public List<ClaimInfo> list(String keyPrefix, int limit) {
    return call(
        (session, repeated) -> Inspector.list(session, context.namespace(), keyPrefix, limit));
  }

  /** Takes a real lock, on a key that no name has, since only that needs all that a lock needs. */
  @Override
  public List<String> probe() {
    List<String> warnings =
        new ArrayList<>(
            call(
                (session, repeated) -> {
                  String id = "probe" + UUID.randomUUID();
                  Claim trial = new Claim(Inspector.PROBE_KEY, id, ClaimInfo.SHARED);
                  place(session, trial, "", false, false);
                  remove(session, trial);
                  PostgresLayout.requireRights(session);
                  return Inspector.warnings(session, timeoutMillis);
                }));
    if (call((session, repeated) -> session.isPooled()) && waiters.mustPoll()) {
      warnings.add(
          "LISTEN is silent, as behind PgBouncer in transaction mode, so waiters poll every "
              + Waiters.POLL.toMillis()
              + " ms. For quicker hand-overs, connect directly or in session mode");
    }
    return warnings;
  }

  @Override
  public Optional<JobStore> jobs() {
    return Optional.of(new PostgresJobs(this, context.namespace(), timeoutMillis));
  }

  @Override
  public void close() {
    waiters.close();
    sessions.close();
  }

  /**
   * Clears away dead clients' claims on names that nobody asks for. An idle client sends nothing.
   */
  private void sweepIfDue() {
    if (usedSinceSweep && nextSweep.hasPassed()) {
      usedSinceSweep = false;
      nextSweep = Deadline.after(context.ttl());
      sessions.start(this::sweep);
    }
  }

  private void sweep() {
    Work<Integer> batch =
        (session, repeated) ->
            session
                .query(
                    "CALL holdfast.sweep(?, ?)",
                    row -> row.getInt(1),
                    timeoutMillis,
                    CLAIMS_PER_REQUEST)
                .get(0);
    try {
      while (sessions.call(batch) == CLAIMS_PER_REQUEST) {
        LOG.debug("Swept a full batch of ended claims");
      }
    } catch (LockException failure) {
      LOG.debug("Cannot sweep ended claims now", failure);
    }
  }

  <T> T call(Work<T> work) {
    return sessions.call(onSchema(work));
  }

  private <T> T callSmall(Work<T> work) {
    return prepared ? sessions.callSmall(onSchema(work)) : call(work);
  }

  private <T> Work<T> onSchema(Work<T> work) {
    return (session, repeated) -> {
      if (prepared) {
        try {
          return run(work, session, repeated);
        } catch (SQLException failure) {
          // Tests of applications drop all schemas, under a client that lives on.
          if (!PostgresErrors.isMissingObject(failure)) {
            throw failure;
          }
        }
      }
      PostgresLayout.prepare(session);
      prepared = true;
      return run(work, session, repeated);
    };
  }

  private <T> T run(Work<T> work, Session session, boolean repeated) throws SQLException {
    usedSinceSweep = true;
    session.dedicate("CALL holdfast.dedicate_session(?)", timeoutMillis);
    return work.run(session, repeated);
  }

  private long deadline() {
    return context.deadline(context.nanoTime(), context.ttl());
  }

  /** After an outage on one page the rest is left unasked, so that timeouts do not add up. */
  private static List<ClaimState> inPages(
      List<Claim> claims, Function<List<Claim>, List<ClaimState>> request) {
    List<ClaimState> states = new ArrayList<>();
    try {
      for (int from = 0; from < claims.size(); from += CLAIMS_PER_REQUEST) {
        int to = Math.min(claims.size(), from + CLAIMS_PER_REQUEST);
        states.addAll(request.apply(claims.subList(from, to)));
      }
    } catch (BackendUnavailableException outage) {
      if (states.isEmpty()) {
        throw outage;
      }
      states.addAll(Collections.nCopies(claims.size() - states.size(), ClaimState.unknown()));
    }
    return states;
  }

  private List<ClaimState> states(List<Claim> claims, List<Optional<Long>> answers) {
    List<ClaimState> states = new ArrayList<>();
    answers.forEach(answer -> states.add(state(claims.get(states.size()), answer)));
    return states;
  }

  private ClaimState state(Claim claim, Optional<Long> answer) {
    if (answer.isEmpty()) {
      return ClaimState.absent();
    } else if (answer.get() > 0) {
      return ClaimState.granted(answer.get());
    } else if (answer.get() == ASK_AGAIN) {
      context.events().changed(claim.id());
    } else {
      waiters.onWaiting(claim.id(), answer.get() != WAITS_UNANNOUNCED);
    }
    return ClaimState.waiting();
  }

  /** An array as text, which needs no look-up of types. An id holds nothing to escape. */
  private static String ids(List<Claim> claims) {
    return claims.stream().map(Claim::id).collect(Collectors.joining(",", "{", "}"));
  }

  private static List<Optional<Long>> answers(ResultSet row) throws SQLException {
    return Arrays.stream((Long[]) row.getArray(1).getArray()).map(Optional::ofNullable).toList();
  }
}
