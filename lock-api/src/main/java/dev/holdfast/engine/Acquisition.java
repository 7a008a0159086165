package dev.holdfast.engine;

import dev.holdfast.LockTimeoutException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * One call's attempt at a lock. It takes the names in their order, and either hands all of them to
 * the user as one lease or gives all back. Its steps run one at a time.
 */
abstract class Acquisition {
  /** What the acquisitions of one client share. */
  record Parts(
      Scheduler scheduler,
      long timeoutNanos,
      GuardedStore store,
      Lines lines,
      Listeners listeners,
      Holders holders,
      Yielder yielder) {}

  final Parts parts;
  final LockSpec spec;
  final long waitEnd;
  final Caller caller = new Caller();
  private final Listeners.@Nullable Report report;
  private final List<SingleLease> taken = new ArrayList<>(1);

  Acquisition(Parts parts, LockSpec spec, long waitNanos) {
    StackRoom.require();
    parts.lines.ensureOpen();
    this.parts = parts;
    this.spec = spec;
    long startedAt = now();
    waitEnd = startedAt + waitNanos;
    report = parts.listeners.attempting(spec.members().get(0).name(), startedAt);
  }

  final long now() {
    return parts.scheduler.nanoTime();
  }

  final boolean holdsAny() {
    return !taken.isEmpty();
  }

  final boolean holdsAll() {
    return taken.size() == spec.members().size();
  }

  final LockKey nextMember() {
    return spec.members().get(taken.size());
  }

  final List<LockKey> missingMembers() {
    return spec.members().subList(taken.size(), spec.members().size());
  }

  final void add(Line line, LeaseState lease) {
    taken.add(leaseOn(line, lease));
  }

  final SingleLease leaseOn(Line line, LeaseState lease) {
    return new SingleLease(parts.scheduler, parts.timeoutNanos, parts.store, line, lease);
  }

  /** Returns the lease for the user, or null if it was lost since its grant, as in a long pause. */
  final @Nullable EngineLease handOver() {
    EngineLease lease = MultiLease.of(taken);
    if (!lease.start(spec.limits())) {
      return null;
    }
    if (report != null) {
      report.acquired(lease);
    }
    taken.clear();
    return lease;
  }

  /** Gives back the names taken so far. The future completes once they are free. */
  final CompletableFuture<?> giveBack() {
    if (taken.isEmpty()) {
      return CompletableFuture.completedFuture(true);
    }
    CompletableFuture<?> givenBack = MultiLease.of(taken).discard();
    taken.clear();
    return givenBack;
  }

  final void ensureTimeToRetry() {
    parts.lines.ensureOpen();
    if (now() - waitEnd >= 0) {
      throw Errors.tooSlow(spec);
    }
  }

  /** Returns how long a failed attempt may wait to see its claims removed. */
  final long timeToCleanUp() {
    return Nanos.clamp(parts.timeoutNanos + Math.min(0, waitEnd - now()));
  }

  /** Starts to find out who keeps a waiter of this line out. Any thread may call it. */
  final void askWhoHolds(Line line, Waiter waiter) {
    if (!waiter.settled && line.isTakenElsewhere()) {
      waiter.sighting = parts.holders.ask(line.lock.key());
    }
  }

  /** Makes the error for a waiter whose wait has ended, from what is known by now. */
  final LockTimeoutException stillTaken(Line line, Waiter waiter) {
    String subject = spec.members().size() == 1 ? "it" : line.lock.toString();
    if (line.isHeldHere()) {
      return Errors.stillTaken(spec, "This same client held " + subject);
    }
    Holders.Sighting sighting = waiter.sighting;
    return Errors.stillTaken(spec, sighting == null ? null : sighting.describe(subject, now()));
  }

  final void noteTimeout() {
    if (report != null) {
      report.timedOut();
    }
  }

  /** Returns the failure, for throwing. */
  final <T extends Throwable> T noteFailure(T failure) {
    if (report != null) {
      report.failed(failure);
    }
    return failure;
  }
}
