package dev.holdfast.examples.tickets;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.stream.Stream;
import org.apache.zookeeper.server.ServerCnxnFactory;
import org.apache.zookeeper.server.ZooKeeperServer;

/** A real ZooKeeper server in this JVM, on a free loopback port and a temporary directory. */
final class EmbeddedZooKeeper implements AutoCloseable {
  private static final int TICK_MILLIS = 200;
  private static final int MAX_CONNECTIONS = 60;

  private final Path directory;
  private final ZooKeeperServer server;
  private final ServerCnxnFactory connections;
  private boolean closed;

  private EmbeddedZooKeeper() throws IOException {
    // The data is thrown away, so it need not wait for the disk.
    System.setProperty("zookeeper.forceSync", "no");
    connections =
        ServerCnxnFactory.createFactory(
            new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), MAX_CONNECTIONS);
    directory = Files.createTempDirectory("ticket-office");
    server = new ZooKeeperServer(directory.toFile(), directory.toFile(), TICK_MILLIS);
  }

  static EmbeddedZooKeeper start() throws IOException, InterruptedException {
    EmbeddedZooKeeper zooKeeper = new EmbeddedZooKeeper();
    Runtime.getRuntime().addShutdownHook(new Thread(zooKeeper::close)); // For Ctrl-C.
    zooKeeper.connections.startup(zooKeeper.server);
    return zooKeeper;
  }

  String url() {
    return "zookeeper://127.0.0.1:" + connections.getLocalPort();
  }

  @Override
  public synchronized void close() {
    if (closed) {
      return;
    }
    closed = true;
    connections.shutdown();
    try (Stream<Path> files = Files.walk(directory)) {
      server.getTxnLogFactory().close();
      for (Path file : files.sorted(Comparator.reverseOrder()).toList()) {
        Files.delete(file);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
