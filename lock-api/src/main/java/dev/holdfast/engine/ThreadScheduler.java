package dev.holdfast.engine;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;

/** The real clock, and daemon threads that start on demand and end when idle. */
final class ThreadScheduler implements Scheduler {
  private static final int IO_THREADS = 16;

  private final String threadPrefix;
  private final ScheduledThreadPoolExecutor timers;
  private final ThreadPoolExecutor io = pool("io", IO_THREADS);
  private final ThreadPoolExecutor renewals = pool("renewal", Watchdog.MAX_RENEWALS_IN_FLIGHT);
  private final CallbackPool callbacks =
      new CallbackPool(pool("callback", CallbackPool.THREADS), this);
  private final CallbackPool losses = new CallbackPool(pool("loss", CallbackPool.THREADS), this);
  private final ThreadPoolExecutor events = pool("listener", 1);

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
  }

  @Override
  public void loss(Runnable task) {
    losses.execute(task);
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

    io.shutdown();
    renewals.shutdown();
    callbacks.shutDown();
    losses.shutDown();
    events.shutdown();
  }
}
