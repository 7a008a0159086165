package dev.holdfast.zookeeper;

import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs short tasks one at a time and in order, on whichever caller finds it idle.
 *
 * <p>A lock would not do: once a session has ended, the ZooKeeper client runs callbacks inside its
 * own locks on any thread. A thread of its own would add a hop to every request.
 */
final class SerialExecutor implements Executor {
  private static final Logger log = LoggerFactory.getLogger(SerialExecutor.class);

  private final Queue<Runnable> tasks = new ConcurrentLinkedQueue<>();
  private final AtomicInteger unfinished = new AtomicInteger();

  @Override
  public void execute(Runnable task) {
    tasks.add(task);
    if (unfinished.getAndIncrement() > 0) {
      return;
    }
    do {
      try {
        tasks.remove().run();
      } catch (RuntimeException | Error e) {
        // It may be another caller's task, and those behind it must still run.
        log.error("A step of a ZooKeeper request failed", e);
      }
    } while (unfinished.decrementAndGet() > 0);
  }
}
