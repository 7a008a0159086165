package dev.holdfast.tck;

import dev.holdfast.tck.RelayFaults.Flow;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A loopback TCP relay that injects network faults between clients and any number of servers.
 * Requests are the bytes towards a server, and replies the bytes from it. A fault applies to old
 * and new connections until {@link #heal()}. Thread-safe; no method blocks.
 *
 * <p>Each call that drops or holds sets both directions, so it replaces the one before.
 *
 * <p>It does nothing that TCP could not: bytes arrive in order or never. Once a direction of a
 * connection has lost bytes it stays silent, and healing resets that connection.
 */
public final class Relay implements AutoCloseable {
  private static final String LOOPBACK = "127.0.0.1";
  private static final Pattern HOSTS = Pattern.compile("://(?:[^/?]*@)?([^/?;]+)");
  private static final Pattern HOST_AND_PORT = Pattern.compile("\\[?(.+?)]?:(\\d{1,5})");

  private final RelayFaults faults = new RelayFaults();
  private final Map<InetSocketAddress, ServerSocket> listeners = new HashMap<>();
  private final List<RelayedConnection> connections = new ArrayList<>();
  private boolean refusing;
  private boolean closed;

  /** Makes a healthy relay with no targets yet. */
  public Relay() {}

  /**
   * Returns the port on 127.0.0.1 that leads to this server; the same one each time.
   *
   * @throws IllegalStateException if the relay is closed
   */
  public synchronized int forward(String host, int port) {
    if (closed) {
      throw new IllegalStateException("The relay is closed");
    }
    return listeners
        .computeIfAbsent(new InetSocketAddress(host, port), this::listen)
        .getLocalPort();
  }

  /**
   * Returns the URL with each of its hosts {@linkplain #forward forwarded}.
   *
   * @throws IllegalArgumentException unless it has hosts, each with a port
   */
  public String route(String url) {
    Matcher hosts = HOSTS.matcher(url);
    if (!hosts.find()) {
      throw new IllegalArgumentException("A URL to relay needs the form scheme://host:port");
    }
    StringJoiner relayed = new StringJoiner(",");
    for (String host : hosts.group(1).split(",", -1)) {
      Matcher parts = HOST_AND_PORT.matcher(host.strip());
      if (!parts.matches()) {
        throw new IllegalArgumentException("Each host of a URL to relay needs a port");
      }
      relayed.add(LOOPBACK + ":" + forward(parts.group(1), Integer.parseInt(parts.group(2))));
    }
    return url.substring(0, hosts.start(1)) + relayed + url.substring(hosts.end(1));
  }

  /** Drops all bytes in both directions. Neither side sees an error. */
  public void partition() {
    faults.set(Flow.DROP, Flow.DROP);
  }

  /**
   * Lets this many more {@linkplain #requests() requests} through, and then partitions. The last of
   * them takes effect, but its reply is lost.
   */
  public void partitionAfter(int requests) {
    faults.setAfter(requests, Flow.DROP, Flow.DROP);
  }

  /** Drops requests, and lets replies through. */
  public void dropRequests() {
    faults.set(Flow.DROP, Flow.PASS);
  }

  /** Drops replies, so requests take effect without their senders knowing. */
  public void dropReplies() {
    faults.set(Flow.PASS, Flow.DROP);
  }

  /** Keeps requests back and delivers them on healing, even if their sender has hung up by then. */
  public void holdRequests() {
    faults.set(Flow.HOLD, Flow.PASS);
  }

  /** Lets this many more {@linkplain #requests() requests} through, and holds back the rest. */
  public void holdRequestsAfter(int requests) {
    faults.setAfter(requests, Flow.HOLD, Flow.PASS);
  }

  /**
   * Stops dropping and holding, but delivers nothing that is held until healing. So a request on
   * another connection can overtake one that was held back.
   */
  public void allowOvertaking() {
    faults.set(Flow.PASS, Flow.PASS);
  }

  /** Keeps replies back and delivers them on healing. */
  public void holdReplies() {
    faults.set(Flow.PASS, Flow.HOLD);
  }

  /** Keeps requests and replies back, as a partition does that TCP rides out by resending. */
  public void holdBoth() {
    faults.set(Flow.HOLD, Flow.HOLD);
  }

  /** Delays all bytes by this long in each direction. */
  public void delay(Duration delay) {
    delay(delay, delay);
  }

  /** Delays requests and replies, each by its own time. */
  public void delay(Duration requests, Duration replies) {
    faults.delay(requests, replies);
  }

  /** Resets every open connection. New ones work. */
  public synchronized void reset() {
    connections.forEach(RelayedConnection::reset);
  }

  /** Resets every open connection, and each new one as soon as it is made. */
  public synchronized void refuse() {
    refusing = true;
    reset();
  }

  /**
   * Makes every open connection silent for good, as when a firewall forgets it. New ones work, and
   * healing does not bring the old ones back.
   */
  public synchronized void silence() {
    connections.forEach(RelayedConnection::silence);
  }

  /**
   * As {@link #silence()}, for one of the {@link #connections()}.
   *
   * @param index 0 for the oldest
   * @return false if there is no such connection
   */
  public synchronized boolean silence(int index) {
    List<RelayedConnection> working = working();
    if (index < 0 || index >= working.size()) {
      return false;
    }
    working.get(index).silence();
    return true;
  }

  /** Ends all faults: delivers what was held back, and resets connections that lost bytes. */
  public synchronized void heal() {
    refusing = false;
    faults.clear();
    connections.forEach(RelayedConnection::resetIfDamaged);
  }

  /** Counts the connections that are open and not silenced. */
  public synchronized int connections() {
    return working().size();
  }

  /** Counts the requests so far, delivered or not. Each read from a client's socket is one. */
  public long requests() {
    return faults.requests();
  }

  /** Counts the reads so far, in either direction, that a fault dropped or held back. */
  public long withheld() {
    return faults.withheld();
  }

  /** Stops listening and resets all connections. */
  @Override
  public synchronized void close() {
    closed = true;
    listeners.values().forEach(RelayedConnection::closeQuietly);
    refuse();
    faults.clear();
  }

  private List<RelayedConnection> working() {
    return connections.stream().filter(RelayedConnection::isWorking).toList();
  }

  private ServerSocket listen(InetSocketAddress target) {
    try {
      ServerSocket listener = new ServerSocket(0, 256, InetAddress.getLoopbackAddress());
      Daemons.POOL.execute(() -> acceptAll(listener, target));
      return listener;
    } catch (IOException failure) {
      throw new UncheckedIOException("The relay cannot listen on " + LOOPBACK, failure);
    }
  }

  private void acceptAll(ServerSocket listener, InetSocketAddress target) {
    try {
      while (true) {
        admit(listener.accept(), target);
      }
    } catch (IOException failure) {
      if (!listener.isClosed()) {
        throw new UncheckedIOException("The relay to " + target + " has stopped", failure);
      }
    }
  }

  private synchronized void admit(Socket client, InetSocketAddress target) {
    RelayedConnection connection = new RelayedConnection(client, faults);
    if (refusing || closed) {
      connection.reset();
      return;
    }
    connections.removeIf(RelayedConnection::isClosed);
    connections.add(connection);
    connection.start(target);
  }
}
