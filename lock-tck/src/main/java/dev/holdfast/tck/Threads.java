package dev.holdfast.tck;

import java.util.List;

/** The kinds of thread that call the lock API. An interrupt closes a virtual thread's socket. */
enum Threads {
  PLATFORM,
  VIRTUAL;

  private static final int FIRST_JDK_WITH_VIRTUAL_THREADS = 21;

  static List<Threads> available() {
    return Runtime.version().feature() >= FIRST_JDK_WITH_VIRTUAL_THREADS
        ? List.of(values())
        : List.of(PLATFORM);
  }

  Thread start(Runnable task) {
    if (this == PLATFORM) {
      return Daemons.start("check", task);
    }
    try {
      return (Thread)
          Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, task);
    } catch (ReflectiveOperationException failure) {
      throw new IllegalStateException("Cannot start a virtual thread", failure);
    }
  }
}
