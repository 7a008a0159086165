package dev.holdfast.etcd;

import dev.holdfast.BackendUnavailableException;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.ClaimState;
import dev.holdfast.spi.StoreContext;
import io.etcd.jetcd.api.TxnResponse;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Renews a client's claims, and compares them with what etcd has. */
final class Reconciler {
  private final StoreContext context;
  private final Transport transport;
  private final OwnClaims own;
  private final Session session;
  private final Waiters waiters;
  private final Orphans orphans;
  private final Reads reads;
  private final Layout layout;

  Reconciler(
      StoreContext context,
      Transport transport,
      Layout layout,
      OwnClaims own,
      Session session,
      Waiters waiters,
      Writes writes) {
    this.context = context;
    this.transport = transport;
    this.own = own;
    this.session = session;
    this.waiters = waiters;
    this.layout = layout;
    reads = new Reads(context, transport);
    orphans = new Orphans(layout, transport, own, writes);
  }

  /**
   * Sends its requests side by side, so that a renewal of up to 512 claims takes one round trip.
   */
  List<ClaimState> renew(List<Claim> claims) {
    own.forgetLongAbandoned(session.grantedTtl().orElse(context.ttl()));
    Session.Renewal known = session.latest();
    List<OwnClaim> live = new ArrayList<>();
    for (OwnClaim placed : find(claims)) {
      if (known != null && placed.leaseId == known.leaseId()) {
        live.add(placed);
      } else {
        waiters.drop(placed);
      }
    }
    Inquiry inquiry = new Inquiry();
    if (known == null) {
      return inquiry.states(claims);
    }
    TimeLimit limit = new TimeLimit(context, transport);
    CompletableFuture<Optional<Session.Renewal>> renewal = session.keepAlive(known.leaseId());
    orphans.sweep(known.leaseId());
    // The lease's list of keys would be cheaper, but a key does not tell which claim it holds.
    Map<Boolean, List<OwnClaim>> byWaiting =
        live.stream().collect(Collectors.partitioningBy(OwnClaim::isWaiting));
    inquiry.ask(byWaiting.getOrDefault(true, List.of()), byWaiting.getOrDefault(false, List.of()));

    Session.Renewal lease = limit.await(renewal).orElse(null);
    if (lease == null) {
      live.forEach(waiters::drop);
      return inquiry.states(claims);
    }
    if (inquiry.last != null && !lease.isConfirmedBy(inquiry.last)) {
      throw new BackendUnavailableException("etcd changed its leader during a renewal");
    }
    List<ClaimState> states = inquiry.states(claims);
    if (inquiry.last != null) {
      states.replaceAll(state -> extend(state, lease.deadline()));
    }
    return states;
  }

  List<ClaimState> check(List<Claim> claims) {
    Inquiry inquiry = new Inquiry();
    inquiry.ask(waitingAmong(find(claims)), List.of());
    return inquiry.states(claims);
  }

  ClaimState verify(Claim claim) {
    Inquiry inquiry = new Inquiry();
    inquiry.ask(List.of(), find(List.of(claim)));
    return inquiry.states(List.of(claim)).get(0);
  }

  private List<OwnClaim> find(List<Claim> claims) {
    return claims.stream().map(claim -> own.get(claim.id())).filter(Objects::nonNull).toList();
  }

  private static List<OwnClaim> waitingAmong(List<OwnClaim> claims) {
    return claims.stream().filter(OwnClaim::isWaiting).toList();
  }

  private static ClaimState extend(ClaimState state, long deadline) {
    return switch (state.status()) {
      case GRANTED, WAITING -> state.until(deadline);
      case ABSENT, UNKNOWN -> state;
    };
  }

  /** Brings claims up to date: waiters by a read of their queue, holders by one of their key. */
  private final class Inquiry {
    private final Set<String> unanswered = new HashSet<>();
    private @Nullable TxnResponse last;

    void ask(List<OwnClaim> waiting, List<OwnClaim> holding) {
      List<Reads.Read> all = new ArrayList<>();
      waiting.stream()
          .collect(Collectors.groupingBy(placed -> placed.claim.key()))
          .forEach((name, claims) -> all.add(readQueue(name, claims)));
      holding.forEach(placed -> all.add(readKey(placed)));
      reads.all(all);
    }

    private Reads.Read readQueue(String name, List<OwnClaim> claims) {
      claims.forEach(placed -> unanswered.add(placed.claim.id()));
      return new Reads.Read(
          Ops.getUnder(layout.queue(name), Ops.NO_LIMIT),
          (range, txn) -> {
            claims.forEach(placed -> unanswered.remove(placed.claim.id()));
            last = txn;
            // Revisions go back when a cluster is restored from a snapshot that lacks the claim.
            claims.stream()
                .filter(placed -> placed.revision > txn.getHeader().getRevision())
                .forEach(waiters::drop);
            waiters.add(
                claims, Layout.inQueueOrder(range.getKvsList()), txn.getHeader().getRevision());
          });
    }

    private Reads.Read readKey(OwnClaim placed) {
      unanswered.add(placed.claim.id());
      return new Reads.Read(
          Ops.get(placed.key),
          (range, txn) -> {
            unanswered.remove(placed.claim.id());
            last = txn;
            if (!placed.isIn(range)) {
              waiters.drop(placed);
              context.events().gone(placed.claim.id()); // A later read may fail the whole answer.
            }
          });
    }

    List<ClaimState> states(List<Claim> claims) {
      List<ClaimState> states = new ArrayList<>(claims.size());
      for (Claim claim : claims) {
        OwnClaim placed = own.get(claim.id());
        if (placed == null) {
          states.add(ClaimState.absent());
        } else {
          states.add(unanswered.contains(claim.id()) ? ClaimState.unknown() : placed.state());
        }
      }
      return states;
    }
  }
}
