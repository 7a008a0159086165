package dev.holdfast.engine;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.holdfast.LockTimeoutException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** An acquisition that the caller's thread waits for. */
final class BlockingAcquisition extends Acquisition {
  /** An interrupted caller stays this long to see its claims removed. */
  private static final long CLEAN_UP_AFTER_INTERRUPT_NANOS = MILLISECONDS.toNanos(250);

  private final Thread thread = Thread.currentThread();
  private final boolean interruptible;
  private boolean interrupted;

  /** A timeout is to be an exception, whose message names the holder. */
  private boolean explainsTimeout;

  private @Nullable LockTimeoutException timeout;

  /** Once a name turns out to be taken, asking ahead for the rest would mostly be wasted. */
  private boolean asksAhead;

  private BlockingAcquisition(Parts parts, LockSpec spec, long waitNanos, boolean interruptible) {
    super(parts, spec, waitNanos);
    this.interruptible = interruptible;
    asksAhead = spec.members().size() > 1 && parts.store().largestBatch() > 1;
  }

  /** Returns the lease, or null if the lock is still taken at the end of the wait. */
  static @Nullable EngineLease take(Parts parts, LockSpec spec, long waitNanos)
      throws InterruptedException {
    return new BlockingAcquisition(parts, spec, waitNanos, true).runInterruptibly();
  }

  /** As {@link #take}, with an exception in place of null. */
  static EngineLease takeOrThrow(Parts parts, LockSpec spec, long waitNanos)
      throws InterruptedException {
    BlockingAcquisition acquisition = new BlockingAcquisition(parts, spec, waitNanos, true);
    acquisition.explainsTimeout = true;
    EngineLease lease = acquisition.runInterruptibly();
    if (lease == null) {
      throw Objects.requireNonNull(acquisition.timeout);
    }
    return lease;
  }

  /** As {@link #take}, and keeps the interrupt flag. */
  static @Nullable EngineLease takeUninterruptibly(Parts parts, LockSpec spec, long waitNanos) {
    return new BlockingAcquisition(parts, spec, waitNanos, false).run();
  }

  private @Nullable EngineLease runInterruptibly() throws InterruptedException {
    if (Thread.interrupted()) {
      throw noteFailure(new InterruptedException("Interrupted before waiting for lock " + spec));
    }
    EngineLease lease = run();
    if (interrupted) {
      throw noteFailure(new InterruptedException("Interrupted while waiting for lock " + spec));
    }
    return lease;
  }

  private @Nullable EngineLease run() {
    try {
      try {
        return takeAll();
      } finally {
        giveBackAndWait();
        if (interrupted && !interruptible) {
          thread.interrupt();
        }
      }
    } catch (RuntimeException failure) {
      throw noteFailure(failure);
    } catch (Error unexpected) {
      caller.gone = true;
      throw noteFailure(unexpected);
    }
  }

  private @Nullable EngineLease takeAll() {
    while (true) {
      while (!holdsAll()) {
        boolean taken = takeNext();
        if (mustStop()) {
          return null;
        }
        if (!taken) {
          noteTimeout();
          return null;
        }
      }
      EngineLease lease = handOver();
      if (lease != null) {
        return lease;
      }
      giveBackAndWait();
      ensureTimeToRetry();
    }
  }

  private boolean takeNext() {
    ThreadWaiter waiter = new ThreadWaiter();
    boolean waitIsOver = now() - waitEnd >= 0;
    LockKey member = nextMember();
    // Two batches can each get some of the names. If neither call waited, both would then fail.
    Line line = asksAhead && !waitIsOver ? takeBatch(waiter) : null;
    if (line == null) {
      // A request on this thread cannot be cut short, so only the first may start after the wait.
      line = parts.lines().enqueue(member, waiter, waitIsOver, !holdsAny() || !waitIsOver);
    } else if (holdsAll() || !nextMember().equals(member)) {
      return true;
    }
    if (explainsTimeout && !waiter.settled) {
      waitUntilTimeToAsk(line, waiter);
    }
    if (!waiter.await(waitEnd, true) && !mustStop()) {
      line.onWaitEnded(waiter);
      if (!waiter.await(waitEnd + parts.timeoutNanos(), true) && !mustStop()) {
        line.onOverrun(waiter);
      }
    }
    if (mustStop()) {
      line.leave(waiter);
      if (!waiter.await(now() + CLEAN_UP_AFTER_INTERRUPT_NANOS, false) || waiter.lease == null) {
        return false;
      }
    }
    LeaseState lease = waiter.outcome();
    if (lease != null) {
      add(line, lease);
    } else if (explainsTimeout) {
      timeout = stillTaken(line, waiter);
    }
    return lease != null;
  }

  /**
   * Asks for the next names in one request, and takes those that come before the first busy one.
   * The others are given back, since holding them while waiting could deadlock.
   *
   * @return the line that the first name's waiter has joined, or null if nothing was asked
   */
  private @Nullable Line takeBatch(ThreadWaiter first) {
    PlacementBatch batch = new PlacementBatch(parts.lines(), parts.store());
    List<ThreadWaiter> waiters = new ArrayList<>();
    for (LockKey member : missingMembers()) {
      ThreadWaiter waiter = waiters.isEmpty() ? first : new ThreadWaiter();
      if (!batch.add(member, waiter, waiter != first)) {
        break;
      }
      waiters.add(waiter);
    }
    if (waiters.isEmpty()) {
      return null;
    }
    batch.send();
    List<SingleLease> surplus = new ArrayList<>();
    for (int i = 0; i < waiters.size(); i++) {
      ThreadWaiter waiter = waiters.get(i);
      if (waiter != first && !waiter.settled) {
        batch.line(i).leave(waiter);
      }
      LeaseState lease = waiter.settled ? waiter.lease : null;
      asksAhead &= lease != null;
      if (lease != null && asksAhead) {
        add(batch.line(i), lease);
      } else if (lease != null) {
        surplus.add(leaseOn(batch.line(i), lease));
      }
    }
    // Without these waits the next try could meet its own claims, or a failed one leave them
    // behind.
    if (!surplus.isEmpty()) {
      awaitCleanUp(MultiLease.of(surplus).discard());
    }
    long limit = now() + timeToCleanUp();
    for (ThreadWaiter later : waiters.subList(1, waiters.size())) {
      later.await(limit, true);
    }
    return batch.line(0);
  }

  private void waitUntilTimeToAsk(Line line, ThreadWaiter waiter) {
    long now = now();
    if (parts.holders().isWorthAsking(waitEnd - now)
        && !waiter.await(now + Holders.delayBeforeAsking(waitEnd - now), true)
        && !mustStop()) {
      askWhoHolds(line, waiter);
    }
  }

  private boolean mustStop() {
    return interrupted && interruptible;
  }

  private void giveBackAndWait() {
    if (holdsAny()) {
      awaitCleanUp(giveBack());
    }
  }

  private void awaitCleanUp(CompletableFuture<?> cleanUp) {
    long limit = mustStop() ? CLEAN_UP_AFTER_INTERRUPT_NANOS : Nanos.FOREVER;
    Futures.await(parts.scheduler(), cleanUp, Math.min(limit, timeToCleanUp()));
  }

  private final class ThreadWaiter extends Waiter {
    private volatile boolean expectsHandOff;
    private boolean stayedAwake;

    ThreadWaiter() {
      super(BlockingAcquisition.this.caller);
    }

    /** Returns whether it is settled. Interrupts are cleared, and noted in the acquisition. */
    boolean await(long limit, boolean heedInterrupt) {
      while (!settled) {
        interrupted |= Thread.interrupted();
        long remaining = limit - now();
        if (remaining <= 0 || (heedInterrupt && mustStop())) {
          return false;
        }
        if (expectsHandOff && !stayedAwake) {
          stayedAwake = true;
          parts.yielder().stayAwake(this);
        } else {
          parts.scheduler().park(remaining);
        }
      }
      return true;
    }

    /** Waking a parked thread costs more than a short critical section, and halves a hot lock. */
    @Override
    void expectHandOff() {
      if (!expectsHandOff && parts.yielder().isWorthTrying()) {
        expectsHandOff = true;
        wake();
      }
    }

    @Override
    void wake() {
      parts.scheduler().unpark(thread);
    }
  }
}
