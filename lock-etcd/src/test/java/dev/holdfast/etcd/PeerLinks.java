package dev.holdfast.etcd;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.tck.server.EtcdServer;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/**
 * Carries the traffic between the members of a cluster, so that one can be cut off from its peers.
 * A plain relay cannot do that: all peers reach a member at one address, and only the head of their
 * first request tells who is calling.
 */
final class PeerLinks implements AutoCloseable {
  private record Link(String toUrl, String head, Socket caller) {
    boolean touches(String url) {
      return toUrl.equals(url) || head.contains(": " + url + "\r\n");
    }
  }

  private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();

  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final List<ServerSocket> listeners = new ArrayList<>();
  private final Set<Link> links = ConcurrentHashMap.newKeySet();
  private volatile String isolatedUrl = "none";

  /** Returns the URL that a member is to advertise to its peers. */
  String urlFor(EtcdServer member) throws IOException {
    ServerSocket listener = new ServerSocket(0, 50, LOOPBACK);
    listeners.add(listener);
    String url = "http://127.0.0.1:" + listener.getLocalPort();
    inBackground(
        () -> {
          while (true) {
            Socket caller = listener.accept();
            inBackground(() -> carry(caller, url, member.peerPort()));
          }
        });
    return url;
  }

  void isolate(String url) throws IOException {
    isolatedUrl = url;
    for (Link link : links) {
      if (link.touches(url)) {
        link.caller().close();
      }
    }
  }

  void heal() {
    isolatedUrl = "none";
  }

  private void carry(Socket caller, String toUrl, int port) throws IOException {
    try (caller;
        Socket callee = new Socket(LOOPBACK, port)) {
      caller.setTcpNoDelay(true);
      callee.setTcpNoDelay(true);
      Link link = new Link(toUrl, readHead(caller.getInputStream()), caller);
      links.add(link);
      try {
        if (!link.touches(isolatedUrl)) {
          callee.getOutputStream().write(link.head().getBytes(UTF_8));
          inBackground(() -> copy(callee, caller));
          copy(caller, callee);
        }
      } finally {
        links.remove(link);
      }
    }
  }

  private static String readHead(InputStream in) throws IOException {
    StringBuilder head = new StringBuilder();
    while (head.indexOf("\r\n\r\n", head.length() - 4) < 0) {
      int next = in.read();
      if (next < 0) {
        throw new IOException("no request");
      }
      head.append((char) next);
    }
    return head.toString();
  }

  private static void copy(Socket from, Socket to) throws IOException {
    try (to) {
      from.getInputStream().transferTo(to.getOutputStream());
    }
  }

  private interface SocketWork {
    void run() throws IOException;
  }

  private void inBackground(SocketWork work) {
    threads.execute(
        () -> {
          try {
            work.run();
          } catch (IOException expected) {
            // A closed socket is how each of these tasks ends.
          }
        });
  }

  /** Call it once the members have stopped, which ends their links. */
  @Override
  public void close() throws IOException {
    for (ServerSocket listener : listeners) {
      listener.close();
    }
    threads.shutdown();
  }
}
