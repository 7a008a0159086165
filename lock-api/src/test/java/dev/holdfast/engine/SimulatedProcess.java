package dev.holdfast.engine;

import java.util.ArrayDeque;
import java.util.EnumMap;
import java.util.Map;
import java.util.Queue;

/** One client's share of the fake clock, which can be paused. */
final class SimulatedProcess implements Scheduler {
  private final SimulatedTime time;
  private long pausedUntil;
  boolean shutDown;
  int pendingTimers;
  int yields;
  boolean overflowAtNextPark;
  boolean overflowAtNextTask;

  /** How long a thread that yields has to wait for a core. */
  long yieldNanos = 10_000;

  /** The pool of the task that started last. */
  Pool pool;

  /** The tasks of each pool that has one thread, the running one first. Others have no limit. */
  private final Map<Pool, Queue<Runnable>> narrowPools = new EnumMap<>(Pool.class);

  SimulatedProcess(SimulatedTime time) {
    this.time = time;
  }

  void pause(long nanos) {
    pausedUntil = Math.max(pausedUntil, time.elapsed() + nanos);
  }

  long pausedUntil() {
    return pausedUntil;
  }

  void sleep(long nanos) {
    time.sleep(nanos, this::pausedUntil);
  }

  /** Runs the application's code, which may block. */
  void application(long delay, Runnable task) {
    time.schedule(delay, this::pausedUntil, true, task);
  }

  @Override
  public long nanoTime() {
    return time.nanoTime();
  }

  @Override
  public Timer after(long delayNanos, Runnable task) {
    boolean[] pending = {true};
    pendingTimers++;
    Timer timer =
        () -> {
          pendingTimers -= pending[0] ? 1 : 0;
          pending[0] = false;
        };
    submit(
        delayNanos,
        false,
        () -> {
          if (pending[0] && !shutDown) {
            task.run();
          }
          timer.cancel();
        });
    return timer;
  }

  void limitToOneThread(Pool pool) {
    narrowPools.put(pool, new ArrayDeque<>());
  }

  private void runFirst(Queue<Runnable> tasks) {
    tasks.element().run();
    tasks.remove();
    if (!tasks.isEmpty()) {
      submit(0, true, () -> runFirst(tasks));
    }
  }

  @Override
  public boolean hasBacklog(Pool pool) {
    return narrowPools.containsKey(pool) && narrowPools.get(pool).size() > 1;
  }

  @Override
  public void run(Pool pool, Runnable task) {
    if (overflowAtNextTask) {
      overflowAtNextTask = false;
      throw new StackOverflowError();
    }
    Queue<Runnable> tasks = narrowPools.get(pool);
    if (tasks != null) {
      tasks.add(task);
      if (tasks.size() == 1) {
        submit(0, true, () -> runFirst(tasks));
      }
      return;
    }
    submit(
        0,
        pool == Pool.IO || pool == Pool.RETRY || pool == Pool.RENEWAL,
        () -> {
          this.pool = pool;
          task.run();
        });
  }

  /** Runs a task again if it finds the heap full, as the real scheduler does. */
  void submit(long delay, boolean mayBlock, Runnable task) {
    time.schedule(
        delay,
        this::pausedUntil,
        mayBlock,
        () -> {
          try {
            task.run();
          } catch (OutOfMemoryError injected) {
            submit(20_000_000, mayBlock, task);
          }
        });
  }

  @Override
  public void park(long nanos) {
    if (overflowAtNextPark) {
      overflowAtNextPark = false;
      throw new StackOverflowError();
    }
    time.park(nanos, this::pausedUntil);
  }

  @Override
  public void unpark(Thread thread) {
    time.unpark(thread);
  }

  @Override
  public void yieldCore() {
    yields++;
    sleep(yieldNanos);
  }

  @Override
  public Thread newThread(String role, Runnable task) {
    throw new UnsupportedOperationException("A simulated client has no threads");
  }

  @Override
  public void shutDown() {
    shutDown = true;
  }
}
