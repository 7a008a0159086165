package dev.holdfast.bench;

/** One connection of a contender, as one process would have. */
interface Client {
  /** Returns a handle for one thread. */
  Mutex mutex(String name) throws Exception;

  void close() throws Exception;

  /** Blocks until the lock is held, runs the section and releases. */
  @FunctionalInterface
  interface Mutex {
    void run(Runnable section) throws Exception;
  }
}
