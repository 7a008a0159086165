package dev.holdfast.engine;

import dev.holdfast.DistributedLock;
import dev.holdfast.Election;
import dev.holdfast.Lease;
import dev.holdfast.LeaseFunction;
import dev.holdfast.LeaseLock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** A lock on one name, or on several that are taken in the order given. */
final class NamedLock implements DistributedLock {
  private final Engine engine;
  private final List<LockKey> members;
  private final HoldLimits limits;

  NamedLock(Engine engine, List<LockKey> members, HoldLimits limits) {
    this.engine = engine;
    this.members = members;
    this.limits = limits;
  }

  List<LockKey> members() {
    return members;
  }

  @Override
  public Lease acquire() throws InterruptedException {
    return orTimeout(take(Nanos.FOREVER, true));
  }

  @Override
  public Lease acquire(Duration wait) throws InterruptedException {
    return orTimeout(take(Nanos.of(wait), true));
  }

  @Override
  public Optional<Lease> tryAcquire() {
    return Optional.ofNullable(takeUninterruptibly(0));
  }

  @Override
  public Optional<Lease> tryAcquire(Duration wait) throws InterruptedException {
    return Optional.ofNullable(take(Nanos.of(wait), true));
  }

  @Override
  public CompletableFuture<Lease> acquireAsync(Duration wait) {
    engine.ensureOpen();
    return new AsyncAcquisition(engine, this, Nanos.of(wait)).start();
  }

  @Override
  public <T extends @Nullable Object, E extends Exception> T call(
      Duration wait, LeaseFunction<T, E> function) throws E, InterruptedException {
    Objects.requireNonNull(function, "function");
    try (Lease lease = acquire(wait);
        InterruptOnLoss guard = new InterruptOnLoss()) {
      lease.onLost(cause -> guard.interrupt());
      return function.apply(lease);
    }
  }

  @Override
  public Election elect(Election.Task task) {
    engine.ensureOpen();
    return new Campaign(engine, this, Objects.requireNonNull(task, "task")).start();
  }

  @Override
  public DistributedLock withMaxHold(Duration maxHold) {
    return new NamedLock(engine, members, new HoldLimits(limits.minNanos(), Nanos.of(maxHold)));
  }

  @Override
  public DistributedLock withMinHold(Duration minHold) {
    if (minHold.isNegative()) {
      throw new IllegalArgumentException("The minimum hold must not be negative");
    }
    return new NamedLock(engine, members, new HoldLimits(Nanos.of(minHold), limits.maxNanos()));
  }

  @Override
  public LeaseLock asLock() {
    return new LockView(engine, this);
  }

  EngineLease orTimeout(@Nullable EngineLease lease) {
    if (lease == null) {
      throw Errors.stillTaken(this);
    }
    return lease;
  }

  @Nullable EngineLease takeUninterruptibly(long waitNanos) {
    try {
      return take(waitNanos, false);
    } catch (InterruptedException impossible) {
      throw new AssertionError(impossible);
    }
  }

  /** Returns the lease, or null if the lock is still taken at the end of the wait. */
  @Nullable EngineLease take(long waitNanos, boolean interruptible) throws InterruptedException {
    engine.ensureOpen();
    if (interruptible && Thread.interrupted()) {
      throw new InterruptedException("Interrupted before waiting for lock " + this);
    }
    long startedAt = engine.now();
    long waitEnd = startedAt + waitNanos;
    while (true) {
      List<SingleLease> taken = new ArrayList<>(members.size());
      long cleanUpLimit = Nanos.FOREVER;
      try {
        for (LockKey member : members) {
          SingleLease lease =
              new BlockingWaiter(engine).acquire(member, waitEnd, taken.isEmpty(), interruptible);
          if (lease == null) {
            noteTimeout(startedAt);
            return null;
          }
          taken.add(lease);
        }
        EngineLease whole = MultiLease.of(engine, taken);
        if (handOver(whole, startedAt)) {
          taken.clear();
          return whole;
        }
      } catch (InterruptedException interrupt) {
        cleanUpLimit = BlockingWaiter.CLEAN_UP_AFTER_INTERRUPT_NANOS;
        throw interrupt;
      } finally {
        if (!taken.isEmpty()) {
          Futures.awaitUninterruptibly(
              MultiLease.discardAll(engine, taken), Math.min(cleanUpLimit, timeToCleanUp(waitEnd)));
        }
      }
      ensureTimeToRetry(waitEnd);
    }
  }

  /** Returns false if the lease was lost between its grant and now, as in a long pause. */
  boolean handOver(EngineLease lease, long startedAt) {
    if (!lease.start(limits)) {
      return false;
    }
    engine.listeners.acquired(lease, startedAt);
    return true;
  }

  void ensureTimeToRetry(long waitEnd) {
    engine.ensureOpen();
    if (engine.now() - waitEnd >= 0) {
      throw Errors.tooSlow(this);
    }
  }

  /** Returns how long a failed attempt may wait to see its claims removed. */
  long timeToCleanUp(long waitEnd) {
    return Nanos.clamp(engine.timeoutNanos + Math.min(0, waitEnd - engine.now()));
  }

  void noteTimeout(long startedAt) {
    engine.listeners.timedOut(members.get(0).name(), startedAt);
  }

  @Override
  public String toString() {
    return members.size() == 1 ? members.get(0).toString() : members.toString();
  }
}
