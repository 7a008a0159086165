package dev.holdfast.tck;

import java.util.concurrent.Executor;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** Starts the kit's own threads, which never keep a JVM alive. */
final class Daemons {
  /** For short-lived work: on a busy machine, starting a thread takes long and stalls others. */
  static final Executor POOL =
      new ThreadPoolExecutor(
          0,
          Integer.MAX_VALUE,
          10,
          TimeUnit.SECONDS,
          new SynchronousQueue<>(),
          task -> unstarted("pool", task));

  private Daemons() {}

  static Thread start(String role, Runnable task) {
    Thread thread = unstarted(role, task);
    thread.start();
    return thread;
  }

  private static Thread unstarted(String role, Runnable task) {
    Thread thread = new Thread(task, "tck-" + role);
    thread.setDaemon(true);
    return thread;
  }
}
