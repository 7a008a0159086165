package dev.holdfast.etcd;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.holdfast.spi.StoreContext;
import java.time.Duration;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A client's one thread for short tasks that never block. It starts on first use. */
final class Timer implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Timer.class);

  private final ScheduledThreadPoolExecutor executor;

  Timer(StoreContext context) {
    executor = new ScheduledThreadPoolExecutor(1, task -> context.newThread("etcd", task));
    executor.setExecuteExistingDelayedTasksAfterShutdownPolicy(false);
  }

  /** Runs a task as soon as can be, and returns false if the timer is closed. */
  boolean run(Runnable task) {
    return runAfter(Duration.ZERO, task);
  }

  boolean runAfter(Duration delay, Runnable task) {
    try {
      var unused = executor.schedule(() -> runLogged(task), delay.toNanos(), NANOSECONDS);
      return true;
    } catch (RejectedExecutionException closed) {
      return false;
    }
  }

  private static void runLogged(Runnable task) {
    try {
      task.run();
    } catch (RuntimeException | Error failure) {
      LOG.error("A task of the etcd backend failed", failure);
    }
  }

  /** Ends the thread after the tasks that are already due. */
  @Override
  public void close() {
    executor.shutdown();
  }
}
