package dev.holdfast.tck;

/** Starts the kit's own threads, which never keep a JVM alive. */
final class Daemons {
  private Daemons() {}

  static Thread start(String role, Runnable task) {
    Thread thread = new Thread(task, "tck-" + role);
    thread.setDaemon(true);
    thread.start();
    return thread;
  }
}
