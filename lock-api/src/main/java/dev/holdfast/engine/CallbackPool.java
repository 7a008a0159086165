package dev.holdfast.engine;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Threads for user code. A burst of quick tasks needs only a few, but tasks that block must not
 * hold up the others, so the pool grows while its queue moves slowly.
 */
final class CallbackPool {
  static final int THREADS = 4;

  private static final long PERIOD_MILLIS = 50;

  /** More threads do not help tasks that are slow for want of a core. */
  private static final int THREADS_WHILE_MOVING = 64;

  private final ThreadPoolExecutor pool;
  private final Scheduler clock;
  private final AtomicBoolean watching = new AtomicBoolean();

  CallbackPool(ThreadPoolExecutor pool, Scheduler clock) {
    this.pool = pool;
    this.clock = clock;
  }

  void execute(Runnable task) {
    pool.execute(task);
    watch();
  }

  private void watch() {
    if (!pool.getQueue().isEmpty() && watching.compareAndSet(false, true)) {
      long completedBefore = pool.getCompletedTaskCount();
      clock.after(MILLISECONDS.toNanos(PERIOD_MILLIS), () -> resize(completedBefore));
    }
  }

  private void resize(long completedBefore) {
    long completed = pool.getCompletedTaskCount() - completedBefore;
    int threads = Math.max(THREADS, pool.getPoolSize());
    int queued = pool.getQueue().size();
    boolean overAMillisecondEach = completed < threads * PERIOD_MILLIS;
    if (queued == 0) {
      pool.setCorePoolSize(THREADS);
    } else if (completed == 0
        || (queued > completed && overAMillisecondEach && threads < THREADS_WHILE_MOVING)) {
      pool.setCorePoolSize(2 * threads);
    }
    watching.set(false);
    watch();
  }

  /** The clock has stopped, so the last tasks get their threads now. */
  void shutDown() {
    pool.setCorePoolSize(pool.getPoolSize() + THREADS_WHILE_MOVING);
    pool.shutdown();
  }
}
