package dev.holdfast.engine;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

/**
 * Lets a client's waiters yield instead of parking, unless the machine is busy. There a yield gives
 * the core away for a whole time slice, and nobody can wake the thread when it is lent the lock.
 * Thread-safe.
 */
final class Yielder {
  private static final long SLOW_NANOS = MILLISECONDS.toNanos(1);

  /** Many time slices, so that finding the machine still busy costs little. */
  private static final long PAUSE_NANOS = MILLISECONDS.toNanos(100);

  private final Scheduler scheduler;
  private volatile long pausedUntil;

  Yielder(Scheduler scheduler) {
    this.scheduler = scheduler;
    pausedUntil = scheduler.nanoTime();
  }

  boolean isWorthTrying() {
    return scheduler.nanoTime() - pausedUntil >= 0;
  }

  /** Yields until the waiter is settled, or for as long as a quick hand-off may take. */
  void stayAwake(Waiter waiter) {
    long now = scheduler.nanoTime();
    long until = now + Turn.SOON_NANOS;
    while (!waiter.settled && now - until < 0) {
      long before = now;
      scheduler.yieldCore();
      now = scheduler.nanoTime();
      if (now - before > SLOW_NANOS) {
        pausedUntil = now + PAUSE_NANOS;
      }
    }
  }
}
