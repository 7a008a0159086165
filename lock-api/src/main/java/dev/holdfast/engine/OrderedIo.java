package dev.holdfast.engine;

import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Map;
import java.util.Queue;

/**
 * Runs one name's tasks in order, so that async claims reach the store in the order of their calls.
 */
final class OrderedIo {
  private final Scheduler scheduler;
  private final Map<String, Queue<Runnable>> backlogs = new HashMap<>();

  OrderedIo(Scheduler scheduler) {
    this.scheduler = scheduler;
  }

  synchronized void execute(String key, Runnable task) {
    Queue<Runnable> backlog = backlogs.get(key);
    if (backlog == null) {
      backlogs.put(key, new ArrayDeque<>(2));
      start(key, task);
    } else {
      backlog.add(task);
    }
  }

  private void start(String key, Runnable task) {
    scheduler.io(
        () -> {
          try {
            task.run();
          } finally {
            startNext(key);
          }
        });
  }

  private synchronized void startNext(String key) {
    Queue<Runnable> backlog = backlogs.get(key);
    if (backlog == null || backlog.isEmpty()) {
      backlogs.remove(key);
    } else {
      start(key, backlog.remove());
    }
  }
}
