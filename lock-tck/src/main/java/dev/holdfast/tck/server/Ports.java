package dev.holdfast.tck.server;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/** Hands out loopback ports that stay free while their server starts or restarts. Thread-safe. */
public final class Ports {
  static final String LOOPBACK = "127.0.0.1";

  // Below the ephemeral range, where any outgoing connection could take the port. So is each port
  // plus 10,000, which Redis Cluster uses for its bus.
  private static final int FIRST = 12_000;
  private static final int COUNT = 10_000;

  private static final Map<Integer, FileLock> RESERVED = new HashMap<>();
  private static @Nullable FileChannel registry;

  private Ports() {}

  /**
   * Returns a port that nothing listens on. Until this JVM ends, no JVM of the same user gets it
   * again: each port is a locked byte of one empty file in the temporary directory.
   *
   * @throws IllegalStateException if all 10,000 are taken
   */
  public static synchronized int free() {
    int offset = ThreadLocalRandom.current().nextInt(COUNT);
    try {
      for (int i = 0; i < COUNT; i++) {
        int port = FIRST + (offset + i) % COUNT;
        FileLock lock = RESERVED.containsKey(port) ? null : registry().tryLock(port, 1, false);
        if (lock != null) {
          RESERVED.put(port, lock);
          if (canListenOn(port)) {
            return port;
          }
        }
      }
    } catch (IOException failure) {
      throw new UncheckedIOException("Cannot reserve a port", failure);
    }
    throw new IllegalStateException("No port is free from " + FIRST + " to " + (FIRST + COUNT - 1));
  }

  private static FileChannel registry() throws IOException {
    if (registry == null) {
      String name = "holdfast-ports-" + System.getProperty("user.name") + ".lock";
      registry =
          FileChannel.open(Path.of(System.getProperty("java.io.tmpdir"), name), CREATE, WRITE);
    }
    return registry;
  }

  private static boolean canListenOn(int port) {
    try {
      new ServerSocket(port, 1, InetAddress.getLoopbackAddress()).close();
      return true;
    } catch (IOException inUse) {
      return false;
    }
  }
}
