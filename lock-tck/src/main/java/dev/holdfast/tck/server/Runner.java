package dev.holdfast.tck.server;

/** Where a server runs: in a local process or in a container. Its data lasts until closing. */
interface Runner extends AutoCloseable {
  void launch();

  boolean isRunning();

  /** Returns the server's output since the latest launch. */
  String log();

  void pause();

  void resume();

  void stop();

  void kill();

  @Override
  void close();
}
