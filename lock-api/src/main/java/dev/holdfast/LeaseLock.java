package dev.holdfast;

import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.Lock;

/**
 * A distributed lock as a thread-safe JDK {@link Lock}. It is reentrant per client, name and
 * thread, whichever {@link DistributedLock} it came from; the outermost acquisition's hold limits
 * apply.
 *
 * <p>Acquiring blocks and fails as {@link DistributedLock} says. Re-entering a lost lock throws
 * {@link LockLostException}, and re-entering a name as another kind of lock throws {@link
 * IllegalStateException}. The last {@link #unlock()} is a {@link Lease#close()}. If the owner
 * thread ends without it, the client logs a warning and gives the lock up.
 */
public interface LeaseLock extends Lock {

  /**
   * Returns the current thread's lease. {@link Condition#await()} replaces it with a new one.
   *
   * @throws IllegalMonitorStateException if the current thread does not own the lock
   */
  Lease lease();

  /**
   * Returns a new condition. Awaiting it releases all of the thread's holds, and regains them with
   * a new lease. A signal wakes waiters on the same condition object at once. Signals do not cross
   * processes: instead a waiter wakes spuriously every 250 ms, so one that awaits in a loop sees
   * another process's change within 250 ms plus the time to get the lock.
   *
   * <p>If awaiting throws a {@link LockException}, the thread keeps its hold count, on a lease that
   * is no longer valid, and must still unlock.
   *
   * @throws UnsupportedOperationException if the lock is not exclusive
   */
  @Override
  Condition newCondition();
}
