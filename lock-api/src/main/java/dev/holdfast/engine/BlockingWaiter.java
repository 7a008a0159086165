package dev.holdfast.engine;

import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** A thread that waits for one name. */
final class BlockingWaiter extends Waiter {
  /**
   * An interrupted caller stays this long to see its claim removed; then that goes on without it.
   */
  static final long CLEAN_UP_AFTER_INTERRUPT_NANOS = MILLISECONDS.toNanos(250);

  static final long STAY_AWAKE_NANOS = MICROSECONDS.toNanos(300);

  private final Thread thread = Thread.currentThread();
  private final Engine engine;
  private boolean interrupted;
  private volatile boolean expectsHandOff;
  private boolean stayedAwake;

  BlockingWaiter(Engine engine) {
    this.engine = engine;
  }

  /** Returns the lease, or null if the lock is still taken at the end of the wait. */
  @Nullable SingleLease acquire(
      LockKey lock, long waitEnd, boolean firstRequest, boolean interruptible)
      throws InterruptedException {
    boolean waitIsOver = engine.now() - waitEnd >= 0;
    // A request on this thread cannot be cut short, so only the first may start after the wait.
    Line line = engine.enqueue(lock, this, waitIsOver, firstRequest || !waitIsOver);

    try {
      if (!await(waitEnd, interruptible) && !(interrupted && interruptible)) {
        line.onWaitEnded(this);
        if (!await(waitEnd + engine.timeoutNanos, interruptible)
            && !(interrupted && interruptible)) {
          line.onOverrun(this);
        }
      }
      if (interrupted && interruptible) {
        withdraw(line);
        interrupted = false;
        throw new InterruptedException("Interrupted while waiting for lock " + lock);
      }
      return outcome();
    } finally {
      if (interrupted) {
        thread.interrupt();
      }
    }
  }

  /**
   * Waking a parked thread costs more than a short critical section, and halves a hot lock's rate.
   */
  @SuppressWarnings("ThreadPriorityCheck") // Spinning instead would take the core from the holder.
  private void stayAwake() {
    stayedAwake = true;
    long until = engine.now() + STAY_AWAKE_NANOS;
    while (!isSettled() && engine.now() - until < 0) {
      Thread.yield();
    }
  }

  private void withdraw(Line line) {
    line.leave(this);
    SingleLease tooLate = grantedLease();
    if (tooLate != null) {
      Futures.awaitUninterruptibly(tooLate.discard(), CLEAN_UP_AFTER_INTERRUPT_NANOS);
    } else {
      await(engine.now() + CLEAN_UP_AFTER_INTERRUPT_NANOS, false);
    }
  }

  /** Returns whether it is settled. Interrupts are cleared, and noted in the field. */
  private boolean await(long limit, boolean stopOnInterrupt) {
    while (!isSettled()) {
      interrupted |= Thread.interrupted();
      long remaining = limit - engine.now();
      if (remaining <= 0 || (interrupted && stopOnInterrupt)) {
        return false;
      }
      if (expectsHandOff && !stayedAwake) {
        stayAwake();
      } else if (remaining > Nanos.FOREVER / 2) {
        LockSupport.park(this);
      } else {
        LockSupport.parkNanos(this, remaining);
      }
    }
    return true;
  }

  @Override
  void expectHandOff() {
    if (!expectsHandOff) {
      expectsHandOff = true;
      wake();
    }
  }

  @Override
  void wake() {
    if (!thread.equals(Thread.currentThread())) {
      LockSupport.unpark(thread);
    }
  }
}
