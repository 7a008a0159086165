package dev.holdfast.engine;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.holdfast.engine.ThreadHolds.Hold;
import java.util.Date;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Condition;

/** A condition whose signals stay in the client; spurious wake-ups stand in for those of others. */
@SuppressWarnings("WaitNotInLoop") // The loop is the caller's.
final class ViewCondition implements Condition {
  private static final long SPURIOUS_WAKE_UP_NANOS = MILLISECONDS.toNanos(250);

  private final LockView view;

  private final Queue<CountDownLatch> sleepers = new ConcurrentLinkedQueue<>();

  ViewCondition(LockView view) {
    this.view = view;
  }

  @Override
  public void await() throws InterruptedException {
    awaitSignal(Nanos.FOREVER);
  }

  @Override
  public void awaitUninterruptibly() {
    boolean interrupted = Thread.interrupted();
    try {
      awaitSignal(Nanos.FOREVER);
    } catch (InterruptedException countsAsSpurious) {
      interrupted = true;
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  @Override
  public long awaitNanos(long nanos) throws InterruptedException {
    long end = System.nanoTime() + Nanos.clamp(nanos);
    awaitSignal(nanos);
    return end - System.nanoTime();
  }

  @Override
  public boolean await(long time, TimeUnit unit) throws InterruptedException {
    long nanos = Nanos.clamp(unit.toNanos(time));
    long end = System.nanoTime() + nanos;
    return awaitSignal(nanos) || end - System.nanoTime() > 0;
  }

  @Override
  public boolean awaitUntil(Date deadline) throws InterruptedException {
    long now = System.currentTimeMillis();
    return await(Math.max(deadline.toInstant().toEpochMilli(), now) - now, MILLISECONDS);
  }

  /** Lets go of the lock for one nap, and tells whether a signal ended that. */
  private boolean awaitSignal(long nanos) throws InterruptedException {
    Hold hold = view.ownHold();
    LockView.throwIfInterrupted();
    hold.lease.throwUnlessValid();
    CountDownLatch signal = new CountDownLatch(1);
    sleepers.add(signal);
    boolean interrupted = false;
    boolean signalled;
    try {
      hold.lease.close();
      boolean unused = signal.await(Math.min(nanos, SPURIOUS_WAKE_UP_NANOS), NANOSECONDS);
    } catch (InterruptedException e) {
      interrupted = true;
    } finally {
      signalled = !sleepers.remove(signal);
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
    hold.lease = hold.lock.orTimeout(hold.lock.takeUninterruptibly(Nanos.FOREVER));
    // A waiter that took a signal must return normally, or the signal would be lost.
    if (!signalled) {
      LockView.throwIfInterrupted();
    }
    return signalled;
  }

  @Override
  public void signal() {
    view.ownHold();
    CountDownLatch first = sleepers.poll();
    if (first != null) {
      first.countDown();
    }
  }

  @Override
  public void signalAll() {
    do {
      signal();
    } while (!sleepers.isEmpty());
  }
}
