package dev.holdfast.engine;

/** The engine's clock and threads, which a simulation replaces. No method runs its task inline. */
interface Scheduler {
  long nanoTime();

  /** Runs a task that neither blocks nor calls user code, after a delay. */
  Timer after(long delayNanos, Runnable task);

  /** Runs a task that calls the store. */
  void io(Runnable task);

  /** Runs a renewal, apart from other I/O so that no backlog can cost a lease. */
  void renewal(Runnable task);

  /** Runs a task that calls user code, which may block. */
  void callback(Runnable task);

  /** Runs a task that tells user code of a loss, apart from callbacks so that it is not late. */
  void loss(Runnable task);

  /** Runs tasks that call user code one at a time, in order. */
  void event(Runnable task);

  Thread newThread(String role, Runnable task);

  /** Drops the timers, and lets the threads end when their tasks are done. */
  void shutDown();

  @FunctionalInterface
  interface Timer {
    void cancel();
  }
}
