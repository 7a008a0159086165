package dev.holdfast.zookeeper;

import dev.holdfast.tck.server.Ports;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;

/**
 * Forwards to a loopback port, and waits a while for it to open.
 *
 * <p>A new leader opens its quorum port as its followers dial it. They dial again if refused, but a
 * relay accepts and then resets, and that costs a whole election each time.
 */
final class PatientPort implements AutoCloseable {
  private static final int TRIES = 100;
  private static final long PAUSE_MILLIS = 20;

  private final int target;
  private final InetAddress loopback;
  private final ServerSocket listener;

  PatientPort(int target) {
    this.target = target;
    try {
      loopback = InetAddress.getAllByName("127.0.0.1")[0];
      listener = new ServerSocket(Ports.free(), 0, loopback);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    inBackground(this::accept);
  }

  int port() {
    return listener.getLocalPort();
  }

  private void accept() {
    try {
      while (true) {
        Socket caller = listener.accept();
        inBackground(() -> forward(caller));
      }
    } catch (IOException closed) {
      // The ensemble has stopped.
    }
  }

  private void forward(Socket caller) {
    try (caller;
        Socket server = dial()) {
      inBackground(() -> copy(server, caller));
      copy(caller, server);
    } catch (IOException | InterruptedException neverOpened) {
      // The caller sees its connection end.
    }
  }

  private Socket dial() throws IOException, InterruptedException {
    for (int tries = 1; ; tries++) {
      try {
        return new Socket(loopback, target);
      } catch (ConnectException refused) {
        if (tries == TRIES) {
          throw refused;
        }
        Thread.sleep(PAUSE_MILLIS);
      }
    }
  }

  private static void copy(Socket from, Socket to) {
    try (to) {
      to.setTcpNoDelay(true);
      from.getInputStream().transferTo(to.getOutputStream());
    } catch (IOException ended) {
      // Closing passes that on.
    }
  }

  private static void inBackground(Runnable task) {
    Thread thread = new Thread(task, "patient-port");
    thread.setDaemon(true);
    thread.start();
  }

  @Override
  public void close() {
    try {
      listener.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
