package dev.holdfast.engine;

import dev.holdfast.Lease;
import dev.holdfast.LeaseLock;
import dev.holdfast.engine.ThreadHolds.Hold;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Condition;
import org.jspecify.annotations.Nullable;

/** The JDK's interface over leases. It keeps no state, so all views of a name agree. */
final class LockView implements LeaseLock {
  private final Engine engine;
  private final NamedLock lock;

  LockView(Engine engine, NamedLock lock) {
    this.engine = engine;
    this.lock = lock;
  }

  @Override
  public void lock() {
    if (!reenter()) {
      enter(lock.orTimeout(lock.takeUninterruptibly(Nanos.FOREVER)));
    }
  }

  @Override
  public void lockInterruptibly() throws InterruptedException {
    throwIfInterrupted();
    if (!reenter()) {
      enter(lock.orTimeout(lock.take(Nanos.FOREVER, true)));
    }
  }

  @Override
  public boolean tryLock() {
    return reenter() || enter(lock.takeUninterruptibly(0));
  }

  @Override
  public boolean tryLock(long time, TimeUnit unit) throws InterruptedException {
    throwIfInterrupted();
    return reenter() || enter(lock.take(Nanos.clamp(unit.toNanos(time)), true));
  }

  @Override
  public void unlock() {
    Hold hold = ownHold();
    if (--hold.count == 0) {
      engine.threadHolds.remove(hold);
      hold.lease.close();
    }
  }

  @Override
  public Lease lease() {
    return ownHold().lease;
  }

  @Override
  public Condition newCondition() {
    if (!lock.members().get(0).isExclusive()) {
      throw new UnsupportedOperationException("Only an exclusive lock has conditions");
    }
    return new ViewCondition(this);
  }

  Hold ownHold() {
    Hold hold = engine.threadHolds.find(lock.members());
    if (hold == null || !hold.lock.members().equals(lock.members())) {
      throw new IllegalMonitorStateException("This thread does not own lock " + lock);
    }
    return hold;
  }

  private boolean reenter() {
    Hold hold = engine.threadHolds.find(lock.members());
    if (hold == null) {
      return false;
    }
    if (!hold.lock.members().equals(lock.members())) {
      throw new IllegalStateException(
          "This thread already holds " + lock + " as another kind of lock; unlock that first");
    }
    hold.lease.throwUnlessValid();
    hold.count++;
    return true;
  }

  private boolean enter(@Nullable EngineLease lease) {
    if (lease != null) {
      engine.threadHolds.add(lock, lease);
    }
    return lease != null;
  }

  static void throwIfInterrupted() throws InterruptedException {
    if (Thread.interrupted()) {
      throw new InterruptedException();
    }
  }

  @Override
  public String toString() {
    return "Lock " + lock;
  }
}
