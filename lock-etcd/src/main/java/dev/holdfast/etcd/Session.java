package dev.holdfast.etcd;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.holdfast.BackendUnavailableException;
import dev.holdfast.spi.StoreContext;
import io.etcd.jetcd.api.TxnResponse;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * The one etcd lease that a client's keys hang on. When it is gone, the next claim gets another.
 */
final class Session {
  /**
   * An answered grant or keep-alive.
   *
   * <p>Keep-alives bypass Raft, so a leader that was deposed while it stalled still answers them,
   * and its successor's count is not extended. The deadline therefore counts only once a request
   * through the quorum, sent after it, {@linkplain #isConfirmedBy shows the same term}: any
   * successor then starts its count later than this one.
   */
  record Renewal(long leaseId, Duration ttl, long deadline, long term) {
    boolean isConfirmedBy(TxnResponse later) {
      return later.getHeader().getRaftTerm() == term;
    }
  }

  private final StoreContext context;
  private final Transport transport;

  private volatile @Nullable Renewal latest;
  private volatile @Nullable Duration grantedTtl;
  private @Nullable CompletableFuture<Renewal> granting;
  private volatile boolean revoked;

  Session(StoreContext context, Transport transport) {
    this.context = context;
    this.transport = transport;
  }

  Optional<Duration> grantedTtl() {
    return Optional.ofNullable(grantedTtl);
  }

  /** Returns the latest renewal, or null if the client has no lease. No I/O. */
  @Nullable Renewal latest() {
    return latest;
  }

  /** Returns a lease with time to spare. This needs no request while renewals keep up. */
  Renewal fresh(TimeLimit limit) {
    Renewal known = latest;
    if (known != null && !hasTimeToSpare(known)) {
      known = limit.await(keepAlive(known.leaseId())).orElse(null);
    }
    return known != null ? known : grant(limit);
  }

  boolean hasTimeToSpare(Renewal renewal) {
    return renewal.deadline() - context.nanoTime() > renewal.ttl().toNanos() / 3;
  }

  /** Extends a lease, without blocking. The result is empty if the lease no longer exists. */
  CompletableFuture<Optional<Renewal>> keepAlive(long leaseId) {
    long sentAt = context.nanoTime();
    return transport.keepAlive(leaseId).thenApply(reply -> record(reply, sentAt));
  }

  private synchronized Optional<Renewal> record(Transport.LeaseReply reply, long sentAt) {
    if (reply.ttlSeconds() <= 0) {
      forget(reply.id());
      return Optional.empty();
    }
    Renewal renewal = renewal(reply, sentAt);
    Renewal known = latest;
    if (known != null
        && known.leaseId() == reply.id()
        && renewal.deadline() - known.deadline() > 0) {
      latest = renewal;
    }
    return Optional.of(renewal);
  }

  /** Notes that etcd no longer has this lease. */
  synchronized void forget(long leaseId) {
    Renewal known = latest;
    if (known != null && known.leaseId() == leaseId) {
      latest = null;
    }
  }

  private Renewal grant(TimeLimit limit) {
    if (revoked) {
      throw new BackendUnavailableException("The client is closed");
    }
    CompletableFuture<Renewal> shared;
    boolean first;
    synchronized (this) {
      Renewal known = latest;
      if (known != null) {
        return known;
      }
      first = granting == null || granting.isDone();
      if (first) {
        granting = new CompletableFuture<>();
      }
      shared = requireNonNull(granting);
    }
    if (first) {
      requestGrant(shared);
    }
    return limit.await(shared);
  }

  private void requestGrant(CompletableFuture<Renewal> result) {
    long seconds = context.ttl().plusSeconds(1).minusNanos(1).toSeconds();
    long sentAt = context.nanoTime();
    // A wrapped client may never answer, and later callers must not wait for this request for ever.
    Futures.then(
        transport.grant(seconds).orTimeout(context.timeout().toNanos(), NANOSECONDS),
        reply -> {
          Renewal renewal = renewal(reply, sentAt);
          synchronized (this) {
            grantedTtl = renewal.ttl();
            latest = renewal;
          }
          result.complete(renewal);
        },
        result::completeExceptionally);
  }

  private Renewal renewal(Transport.LeaseReply reply, long sentAt) {
    Duration ttl = Duration.ofSeconds(reply.ttlSeconds());
    return new Renewal(reply.id(), ttl, context.deadline(sentAt, ttl), reply.term());
  }

  /** Deletes the lease and with it every key of this client. */
  void revoke(TimeLimit limit) {
    revoked = true;
    Renewal known = latest;
    if (known != null) {
      forget(known.leaseId());
      limit.await(transport.revoke(known.leaseId()));
    }
  }
}
