package dev.holdfast.postgresql;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.holdfast.ClaimInfo;
import dev.holdfast.postgresql.client.Sessions;
import dev.holdfast.postgresql.client.Source;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.ClaimState;
import dev.holdfast.spi.ClaimState.Status;
import dev.holdfast.spi.ClaimStore;
import dev.holdfast.tck.Await;
import dev.holdfast.tck.ManualContext;
import dev.holdfast.tck.server.PostgresServer;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.postgresql.PGConnection;

/** What a release tells the claims behind it, and what their owner believes. */
@Timeout(120)
class HandOverTest {
  private static final int SHARED = ClaimInfo.SHARED;

  /** A commit that asks for no flush stays in memory, where a crash loses it. */
  @AutoClose
  private static final PostgresServer SERVER =
      Database.quickServer()
          .setting("synchronous_commit", "off")
          .setting("wal_writer_delay", "10s")
          .start();

  @AutoClose private final Database db = new Database(SERVER);
  private final ManualContext context = new ManualContext("n");
  private final ClaimStore store = db.store(context);
  private final String channel = "holdfast_" + context.clientId();
  private Connection eavesdropper;

  @BeforeEach
  void listen() throws SQLException {
    eavesdropper = db.connect();
    Sql.run(eavesdropper, "LISTEN " + channel);
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2})
  void aGrantArrivesWithNoRequestAndSurvivesACrash(int ahead) throws Exception {
    List<Claim> queue = queue(1, 1, 1);
    Claim waiter = queue.get(ahead);
    awaitListening(waiter);
    queue.subList(0, ahead).forEach(store::remove);
    Await.until("the grant is pushed", () -> context.grants().containsKey(waiter.id()));
    SERVER.kill();
    SERVER.start();
    ClaimState state = db.store(context).verify(waiter);
    assertEquals(context.grants().get(waiter.id()), state.grantNumber());
  }

  @Test
  void aGrantWithAWrongSignatureIsOnlyAHint() throws Exception {
    List<Claim> queue = queue(1, 1, 1);
    String granted = queue.get(1).id();
    String waiter = queue.get(2).id();
    awaitListening(queue.get(2));
    String[] genuine = newsOfRemoving(queue.get(0)).get(0).split(" ", -1);
    Await.until("the grant is pushed", () -> context.grants().containsKey(granted));
    context.grants().clear();
    for (String payload :
        List.of(
            waiter,
            waiter + " 7",
            waiter + " 7 ",
            waiter + " x y z",
            waiter + " " + genuine[1] + " " + genuine[2],
            granted + " 1" + genuine[1] + " " + genuine[2],
            "unknown " + genuine[1] + " " + genuine[2],
            "")) {
      String id = payload.split(" ", -1)[0];
      context.hints().remove(id);
      notifyClient(payload);
      Await.until("'" + payload + "' is a hint", () -> context.hints().contains(id));
    }
    assertEquals(Map.of(), context.grants());
  }

  @Test
  void onlyTheClaimsThatAreDueAreGranted() throws Exception {
    List<Claim> queue = queue(1, 1, SHARED, SHARED, 1, SHARED, 3, 3, 3);
    assertGrants(queue, 0, 1);
    assertGrants(queue, 1, 2, 3);
    assertGrants(queue, 3);
    assertGrants(queue, 4, 5, 6); // A writer that gives up.
    assertGrants(queue, 2, 7);
    assertGrants(queue, 6, 8);
    assertGrants(queue, 8);
  }

  @Test
  void aCrowdOfReadersIsPartlyGrantedAndPartlyHinted() throws Exception {
    List<Claim> queue = queue(IntStream.range(0, 121).map(i -> i == 0 ? 1 : SHARED).toArray());
    List<String> news = newsOfRemoving(queue.get(0));
    assertEquals(120, news.size());
    assertEquals(100, news.stream().filter(each -> each.contains(" ")).count());
    store.check(queue.subList(1, 121)).forEach(each -> assertEquals(Status.GRANTED, each.status()));
  }

  @Test
  void aClaimThatIsBeingRenewedGetsAHintAndDelaysNoRelease() throws Exception {
    List<Claim> queue = queue(1, 1);
    Claim waiter = queue.get(1);
    Connection renewal = db.begin();
    Sql.run(renewal, "UPDATE holdfast.claims SET expires_at = expires_at WHERE place = 2");
    assertEquals(List.of(waiter.id()), newsOfRemoving(queue.get(0)));
    renewal.commit();
    assertEquals(Status.GRANTED, store.check(List.of(waiter)).get(0).status());
  }

  /** The first holder of a queue has not waited, and so takes the long way to its successor. */
  @Test
  void aContendedLockPassesOnWhileAClaimIsArriving() throws Exception {
    List<Claim> queue = queue(1, 1, 1);
    assertGrants(queue, 0, 1);
    Sql.lockQueue(db.begin(), "n", "a");
    assertGrants(queue, 1, 2);
  }

  @ParameterizedTest
  @ValueSource(strings = {"expires_at = since", "released = true"})
  void aContendedLockDoesNotPassToAnEndedClaim(String ending) throws Exception {
    List<Claim> queue = queue(1, 1, 1, 1);
    assertGrants(queue, 0, 1);
    db.run("UPDATE holdfast.claims SET " + ending + " WHERE place = 3");
    assertGrants(queue, 1, 3);
  }

  @Test
  void aWaiterThatGivesUpPassesNothingOn() throws Exception {
    assertGrants(queue(1, 1, 1), 1);
  }

  @Test
  void aReleaseDoesNotOverlookAClaimThatIsArriving() throws Exception {
    List<Claim> queue = queue(1, 1);
    assertGrants(queue, 0, 1);
    Claim arriving = context.claim("a", 1);
    Connection gate = placeUpToTheCommit(arriving);
    CompletableFuture<List<String>> news =
        Database.inBackground(() -> newsOfRemoving(queue.get(1)));
    Await.until("it waits", () -> news.isDone() || db.count("pg_locks WHERE NOT granted") == 2);
    gate.commit();
    assertEquals(List.of(arriving.id()), granted(news.get()));
  }

  @Test
  void aContendedLockDoesNotPassOverAFencedTransaction() throws Exception {
    List<Claim> queue = queue(1, 1, 1);
    assertGrants(queue, 0, 1);
    Sql.run(db.begin(), "SELECT pg_advisory_xact_lock_shared(7)");
    db.run("UPDATE holdfast.claims SET fence = 7 WHERE place = 2");
    assertEquals(List.of(queue.get(2).id()), newsOfRemoving(queue.get(1)));
    assertEquals(Status.WAITING, store.check(queue.subList(2, 3)).get(0).status());
  }

  @Test
  void aRemovalDoesNotOvertakeThePlacementOfItsClaim() throws Exception {
    store.probe();
    Claim abandoned = context.claim("a", 1);
    Connection gate = placeUpToTheCommit(abandoned);
    CompletableFuture<Boolean> removal = Database.inBackground(() -> store.remove(abandoned));
    Await.until("it waits", () -> removal.isDone() || db.count("pg_locks WHERE NOT granted") == 2);
    gate.commit();
    assertTrue(removal.get());
    assertEquals(0, db.count("holdfast.claims"));
  }

  /** The placement goes on when the transaction that this returns has ended. */
  private Connection placeUpToTheCommit(Claim claim) throws SQLException {
    db.run(
        """
        CREATE FUNCTION gate() RETURNS trigger LANGUAGE plpgsql
          AS 'BEGIN PERFORM pg_advisory_xact_lock(7); RETURN NEW; END';
        CREATE TRIGGER gate AFTER INSERT ON holdfast.claims FOR EACH ROW EXECUTE FUNCTION gate()
        """);
    Connection gate = db.begin();
    Sql.run(gate, "SELECT pg_advisory_xact_lock(7)");
    var unused = Database.inBackground(() -> store.place(claim, true));
    db.awaitRows(1, "pg_locks WHERE NOT granted");
    return gate;
  }

  @Test
  void nobodyIsGrantedPastAFencedTransaction() throws Exception {
    List<Claim> queue = queue(1, SHARED, SHARED, 1);
    Connection fenced = db.begin();
    Sql.run(fenced, "SELECT pg_advisory_xact_lock_shared(7)");
    db.run("UPDATE holdfast.claims SET fence = 7 WHERE place = 1");
    List<String> news = newsOfRemoving(queue.get(0));
    assertEquals(List.of(queue.get(1).id(), queue.get(2).id()), news);
    assertEquals(Status.WAITING, store.check(queue.subList(1, 2)).get(0).status());
    fenced.commit();
    assertEquals(Status.GRANTED, store.check(queue.subList(1, 2)).get(0).status());
  }

  @Test
  void anExpiredWaiterIsPassedOver() throws Exception {
    List<Claim> queue = queue(1, 1, 1);
    db.run("UPDATE holdfast.claims SET expires_at = since WHERE place = 2");
    assertGrants(queue, 0, 2);
    assertEquals(1, db.count("holdfast.claims"));
  }

  @Test
  void aCheckDoesNotGrantALateCopyOfTheClaimThatWasDue() throws Exception {
    Claim slow = new Claim("other", "a", 1);
    Claim copied = new Claim("name", "b", 1);
    store.place(slow, true);
    store.place(copied, true);
    Connection renewal = db.begin();
    Sql.run(renewal, "SELECT 1 FROM holdfast.claims WHERE id = 'a' FOR UPDATE");
    CompletableFuture<List<ClaimState>> check =
        Database.inBackground(() -> store.check(List.of(slow, copied)));
    db.awaitRows(1, "pg_locks WHERE NOT granted");

    assertTrue(store.evict("name", copied.id()));
    assertEquals(Status.GRANTED, store.place(new Claim("name", "rival", 1), false).status());
    assertEquals(Status.WAITING, store.place(copied, true).status());
    renewal.commit();
    assertEquals(
        List.of(Status.GRANTED, Status.ABSENT),
        check.get().stream().map(ClaimState::status).toList());
    assertEquals(Status.WAITING, store.verify(copied).status());
  }

  /** Even a read of the catalog can write to the log, and a commit would then wait for it. */
  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void theCommitThatNotifiesIsFreeOfDefaults(boolean borrows) throws Exception {
    db.run(
        """
        ALTER DATABASE %1$s SET synchronous_commit = on;
        ALTER DATABASE %1$s SET default_transaction_isolation = serializable;
        CREATE TABLE public.seen (settings text);
        ALTER FUNCTION pg_catalog.pg_notify RENAME TO unused_notify;
        CREATE FUNCTION pg_catalog.pg_notify(text, text) RETURNS void LANGUAGE sql AS $$
          INSERT INTO public.seen VALUES (
            current_setting('synchronous_commit') || ', ' || current_setting('transaction_isolation'))
        $$
        """
            .formatted(db.name));
    ClaimStore own =
        borrows ? db.own(PostgresBackend.of(db.pool(config -> {})).open(context)) : store;
    List<Claim> queue = Stream.generate(() -> context.claim("a", 1)).limit(3).toList();
    queue.forEach(claim -> own.place(claim, true));
    queue.forEach(own::remove);
    assertEquals(2, db.count("public.seen WHERE settings = 'off, read committed'"));
  }

  /** After a failover all clients connect at once, and their polls would starve those logins. */
  @Test
  void aWaiterPollsLessOftenWhileItsListenerLogsIn() {
    Semaphore login = new Semaphore(0);
    Source slow =
        new Source() {
          @Override
          public Connection connect() throws SQLException {
            login.acquireUninterruptibly();
            return DriverManager.getConnection(db.jdbcUrl().replace("=secret", "=wrong"));
          }

          @Override
          public boolean lends() {
            return false;
          }
        };
    try (Sessions sessions = new Sessions(context, slow, () -> false);
        Waiters waiters = new Waiters(context, slow, sessions, new ClaimSecrets())) {
      waiters.onWaiting("waiter", true);
      Await.until("it polls", () -> context.hints().contains("waiter"));
      assertTrue(waiters.pollPause().compareTo(Waiters.POLL) > 0);
      login.release();
      Await.until("the login has failed", () -> waiters.pollPause().equals(Waiters.POLL));
    }
  }

  private List<Claim> queue(int... limits) {
    List<Claim> claims = IntStream.of(limits).mapToObj(each -> context.claim("a", each)).toList();
    claims.forEach(claim -> assertNotEquals(Status.ABSENT, store.place(claim, true).status()));
    return claims;
  }

  private void awaitListening(Claim waiter) {
    Await.until(
        "the client hears a notification",
        () -> {
          store.check(List.of(waiter));
          notifyClient("ping");
          return context.hints().contains("ping");
        });
  }

  private void assertGrants(List<Claim> queue, int removed, int... granted) throws SQLException {
    assertEquals(
        IntStream.of(granted).mapToObj(each -> queue.get(each).id()).toList(),
        granted(newsOfRemoving(queue.get(removed))));
  }

  /** Returns the claims' ids, and fails on a mere hint. */
  private static List<String> granted(List<String> news) {
    assertTrue(news.stream().allMatch(each -> each.split(" ", -1).length == 3), news.toString());
    return news.stream().map(each -> each.split(" ", -1)[0]).toList();
  }

  private List<String> newsOfRemoving(Claim claim) throws SQLException {
    store.remove(claim);
    notifyClient("end");
    List<String> heard = new ArrayList<>();
    while (!heard.remove("end")) {
      Stream.of(eavesdropper.unwrap(PGConnection.class).getNotifications(0))
          .forEach(news -> heard.add(news.getParameter()));
    }
    heard.removeIf("ping"::equals);
    return heard;
  }

  private void notifyClient(String payload) throws SQLException {
    db.run("NOTIFY %s, '%s'".formatted(channel, payload));
  }
}
