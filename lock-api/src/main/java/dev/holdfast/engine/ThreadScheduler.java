package dev.holdfast.engine;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.atomic.AtomicBoolean;

/** The real clock, and daemon threads that start on demand and end when idle. */
final class ThreadScheduler implements Scheduler {
  private static final int IO_THREADS = 16;
  private static final int CALLBACK_THREADS = 4;
  private static final int CALLBACK_THREADS_AT_SHUTDOWN = 32;
  private static final long STALL_NANOS = MILLISECONDS.toNanos(50);

  private final String threadPrefix;
  private final ScheduledThreadPoolExecutor timers;
  private final ThreadPoolExecutor io = pool("io", IO_THREADS);
  private final ThreadPoolExecutor renewals = pool("renewal", Watchdog.MAX_RENEWALS_IN_FLIGHT);
  private final ThreadPoolExecutor callbacks = pool("callback", CALLBACK_THREADS);
  private final ThreadPoolExecutor events = pool("listener", 1);
  private final AtomicBoolean watchingCallbacks = new AtomicBoolean();

  ThreadScheduler(String clientId) {
    threadPrefix = "holdfast-" + clientId.substring(0, 6) + "-";
    timers =
        new ScheduledThreadPoolExecutor(
            1, task -> newThread("clock", task), new ThreadPoolExecutor.DiscardPolicy());
    timers.setRemoveOnCancelPolicy(true);
  }

  private ThreadPoolExecutor pool(String role, int threads) {
    ThreadPoolExecutor pool =
        new ThreadPoolExecutor(
            threads,
            Integer.MAX_VALUE,
            30,
            SECONDS,
            new LinkedBlockingQueue<>(),
            task -> newThread(role, task),
            // A closed client still owes its late listeners and futures an answer.
            (task, closedPool) -> newThread(role, task).start());
    pool.allowCoreThreadTimeOut(true);
    return pool;
  }

  @Override
  public long nanoTime() {
    return System.nanoTime();
  }

  @Override
  public Timer after(long delayNanos, Runnable task) {
    Future<?> timer = timers.schedule(task, delayNanos, NANOSECONDS);
    return () -> timer.cancel(false);
  }

  @Override
  public void io(Runnable task) {
    io.execute(task);
  }

  @Override
  public void renewal(Runnable task) {
    renewals.execute(task);
  }

  @Override
  public void callback(Runnable task) {
    callbacks.execute(task);
    watchCallbacks();
  }

  /**
   * Blocked user code must not hold up news of a loss, so the pool grows while its queue stalls.
   */
  private void watchCallbacks() {
    Runnable first = callbacks.getQueue().peek();
    if (first == null || !watchingCallbacks.compareAndSet(false, true)) {
      return;
    }
    after(
        STALL_NANOS,
        () -> {
          Runnable firstNow = callbacks.getQueue().peek();
          if (first.equals(firstNow)) {
            callbacks.setCorePoolSize(Math.max(CALLBACK_THREADS, 2 * callbacks.getPoolSize()));
          } else if (firstNow == null) {
            callbacks.setCorePoolSize(CALLBACK_THREADS);
          }
          watchingCallbacks.set(false);
          watchCallbacks();
        });
  }

  @Override
  public void event(Runnable task) {
    events.execute(task);
  }

  @Override
  public Thread newThread(String role, Runnable task) {
    Thread thread = new Thread(null, task, threadPrefix + role, 0, false);
    thread.setDaemon(true);
    return thread;
  }

  @Override
  public void shutDown() {
    timers.shutdownNow();
    callbacks.setCorePoolSize(callbacks.getPoolSize() + CALLBACK_THREADS_AT_SHUTDOWN);
    io.shutdown();
    renewals.shutdown();
    callbacks.shutdown();
    events.shutdown();
  }
}
