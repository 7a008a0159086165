package dev.holdfast.tck;

import dev.holdfast.tck.RelayFaults.Fate;
import dev.holdfast.tck.RelayFaults.Flow;
import java.io.Closeable;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.util.Arrays;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * One client's connection through a relay. Each direction has a reader. Once bytes must wait it
 * also gets a writer, with a queue between them, so that they survive a reset by their sender.
 */
final class RelayedConnection {
  private static final int CONNECT_TIMEOUT_MILLIS = 5_000;
  private static final int READ_BYTES = 16 * 1024;
  private static final int QUEUED_READS = 4_096;

  /** No bytes mark the end of the stream. */
  @SuppressWarnings("ArrayRecordComponent") // Chunks are never compared.
  private record Chunk(byte[] bytes, Fate fate) {}

  private final Socket client;
  private final Socket server = new Socket();
  private final RelayFaults faults;
  private final AtomicInteger openDirections = new AtomicInteger(2);
  private volatile boolean damaged;
  private volatile boolean silenced;

  RelayedConnection(Socket client, RelayFaults faults) {
    this.client = client;
    this.faults = faults;
  }

  void start(InetSocketAddress target) {
    Daemons.POOL.execute(
        () -> {
          try {
            server.connect(target, CONNECT_TIMEOUT_MILLIS);
            server.setTcpNoDelay(true);
            client.setTcpNoDelay(true);
          } catch (IOException serverIsDown) {
            reset();
            return;
          }
          Daemons.POOL.execute(() -> carry(server, client, false));
          carry(client, server, true);
        });
  }

  void silence() {
    silenced = true;
  }

  void resetIfDamaged() {
    if (damaged && !silenced) {
      reset();
    }
  }

  void reset() {
    abort(client);
    abort(server);
  }

  boolean isClosed() {
    return client.isClosed();
  }

  boolean isWorking() {
    return !isClosed() && !silenced;
  }

  private void carry(Socket from, Socket to, boolean requests) {
    BlockingQueue<Chunk> queue = new LinkedBlockingQueue<>(QUEUED_READS);
    byte[] buffer = new byte[READ_BYTES];
    boolean queueing = false;
    boolean lostBytes = false;
    byte[] bytes;
    try {
      do {
        bytes = read(from, buffer);
        Fate fate = faults.decide(requests, bytes.length > 0);
        lostBytes |= silenced || fate.flow() == Flow.DROP;
        if (lostBytes) {
          fate = new Fate(Flow.DROP, fate.due(), fate.healing());
          noteDamage(fate);
        }
        if (!queueing && fate.mustWait()) {
          queueing = true;
          Daemons.POOL.execute(() -> deliverAll(queue, to));
        }
        if (!queueing) {
          deliver(new Chunk(bytes, fate), to);
        } else if (!lostBytes || bytes.length == 0) {
          queue.put(new Chunk(bytes, fate));
        }
      } while (bytes.length > 0);
    } catch (InterruptedException interrupt) {
      reset();
    }
  }

  private void noteDamage(Fate fate) {
    damaged = true;
    // A healing between the decision and the mark above has missed this connection.
    if (fate.isHealed()) {
      resetIfDamaged();
    }
  }

  private static byte[] read(Socket from, byte[] buffer) {
    try {
      return Arrays.copyOf(buffer, Math.max(0, from.getInputStream().read(buffer)));
    } catch (IOException resetBySender) {
      return new byte[0];
    }
  }

  private void deliverAll(BlockingQueue<Chunk> queue, Socket to) {
    try {
      Chunk chunk;
      do {
        chunk = queue.take();
        if (chunk.fate().mustWait()) {
          chunk.fate().awaitDelivery();
        }
        deliver(chunk, to);
      } while (chunk.bytes().length > 0);
    } catch (InterruptedException interrupt) {
      reset();
    }
  }

  private void deliver(Chunk chunk, Socket to) {
    if (chunk.fate().flow() != Flow.DROP) {
      write(chunk.bytes(), to);
    }
    if (chunk.bytes().length == 0 && openDirections.decrementAndGet() == 0) {
      closeQuietly(client);
      closeQuietly(server);
    }
  }

  private static void write(byte[] bytes, Socket to) {
    try {
      if (bytes.length == 0) {
        to.shutdownOutput();
      } else {
        to.getOutputStream().write(bytes);
      }
    } catch (IOException receiverIsGone) {
      // The opposite direction's reader sees that too, and may still have bytes to deliver.
    }
  }

  private static void abort(Socket socket) {
    try {
      socket.setSoLinger(true, 0);
    } catch (IOException alreadyClosed) {
      // Closing it again below is harmless.
    }
    closeQuietly(socket);
  }

  static void closeQuietly(Closeable socket) {
    try {
      socket.close();
    } catch (IOException unusable) {
      // The socket is released whether or not closing reports an error.
    }
  }
}
