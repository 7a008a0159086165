package dev.holdfast.redis;

import dev.holdfast.LockConfigurationException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.security.cert.CertificateException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import javax.net.ssl.SSLHandshakeException;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLSocket;
import javax.net.ssl.SSLSocketFactory;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.CommandArguments;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.Protocol.Command;
import redis.clients.jedis.exceptions.JedisDataException;

/** Connects as a URL says: TCP, then TLS, AUTH and SELECT where they are asked for. */
final class SocketDialer implements Dialer {
  private final @Nullable SSLSocketFactory tls;
  private final Map<HostAndPort, HostAndPort> addressMap;
  private final @Nullable String user;
  private final @Nullable String password;
  private final int database;

  SocketDialer(
      @Nullable SSLSocketFactory tls,
      Map<HostAndPort, HostAndPort> addressMap,
      @Nullable String user,
      @Nullable String password,
      int database) {
    this.tls = tls;
    this.addressMap = addressMap;
    this.user = user;
    this.password = password;
    this.database = database;
  }

  @Override
  public Wire dial(HostAndPort announced, long deadline, Workers workers) throws IOException {
    HostAndPort node = addressMap.getOrDefault(announced, announced);
    Socket tcp = connect(node, deadline);
    Watchdog.Alarm alarm = null;
    try {
      tcp.setTcpNoDelay(true);
      tcp.setKeepAlive(true);
      // Otherwise the kernel would go on retransmitting a request that we have given up on.
      tcp.setSoLinger(true, 0);
      Socket layered = tls == null ? tcp : secure(tls, tcp, node);
      Wire wire = new SocketWire(tcp, layered);
      alarm = workers.watchdog.watch(wire);
      alarm.set(deadline);
      if (layered instanceof SSLSocket secured) {
        shakeHands(secured, node);
      }
      logIn(wire, node);
      return wire;
    } catch (IOException | RuntimeException e) {
      tcp.close();
      throw e;
    } finally {
      if (alarm != null) {
        alarm.cancel();
      }
    }
  }

  /** Tries each of the host's addresses, with an even share of the time that is left. */
  private static Socket connect(HostAndPort node, long deadline) throws IOException {
    InetAddress[] addresses = InetAddress.getAllByName(node.getHost());
    for (int i = 0; ; i++) {
      long share =
          TimeUnit.NANOSECONDS.toMillis(deadline - System.nanoTime()) / (addresses.length - i);
      Socket socket = new Socket();
      try {
        socket.connect(
            new InetSocketAddress(addresses[i], node.getPort()),
            (int) Math.min(Integer.MAX_VALUE, Math.max(1, share)));
        return socket;
      } catch (IOException e) {
        socket.close();
        if (i == addresses.length - 1) {
          throw e;
        }
      }
    }
  }

  private static Socket secure(SSLSocketFactory tls, Socket tcp, HostAndPort node)
      throws IOException {
    SSLSocket socket = (SSLSocket) tls.createSocket(tcp, node.getHost(), node.getPort(), true);
    SSLParameters parameters = socket.getSSLParameters();
    parameters.setEndpointIdentificationAlgorithm("HTTPS");
    socket.setSSLParameters(parameters);
    return socket;
  }

  private static void shakeHands(SSLSocket socket, HostAndPort node) throws IOException {
    try {
      socket.startHandshake();
    } catch (SSLHandshakeException e) {
      if (e.getCause() instanceof CertificateException) {
        throw new LockConfigurationException(
            "The TLS certificate of Redis at " + node + " is not trusted: " + e.getMessage(), e);
      }
      throw e;
    }
  }

  private void logIn(Wire wire, HostAndPort node) throws IOException {
    if (user != null || password != null) {
      CommandArguments auth = new CommandArguments(Command.AUTH);
      if (user != null) {
        auth.add(user);
      }
      wire.write(List.of(auth.add(password == null ? "" : password)));
      Object reply = wire.read();
      if (Replies.isError(reply, "max number of clients")) {
        throw Replies.failure(node, (JedisDataException) reply);
      }
      if (reply instanceof JedisDataException) {
        // The server's own words are left out, as "unknown command" quotes the arguments.
        throw new LockConfigurationException(
            "Redis at "
                + node
                + (Replies.isError(reply, "without any password")
                    ? " has no password, but one was given"
                    : " refused the user or password"));
      }
    }
    if (database != 0) {
      wire.write(List.of(new CommandArguments(Command.SELECT).add(database)));
      Replies.require(node, wire.read());
    }
  }
}
