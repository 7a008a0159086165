package dev.holdfast.tck.server;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.tck.Await;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A real server with a loopback port and a directory of its own, both kept across restarts. They
 * are known before it starts, so the members of an ensemble can name each other. Closing kills the
 * server and deletes the directory.
 *
 * <p>Configure it on one thread; after that any thread may start and stop it, one at a time.
 */
public abstract class ServerProcess implements AutoCloseable {
  private static final Duration START_LIMIT = Duration.ofSeconds(90);
  private static final int SOCKET_TIMEOUT_MILLIS = 2_000;
  private static final int LOG_CHARACTERS_SHOWN = 4_000;

  private final String name;
  private final int port = Ports.free();
  final TempDirectory files;
  private @Nullable Runner runner;

  /**
   * Reserves the port and makes the directory.
   *
   * @param name a word for messages and for the directory's name
   */
  protected ServerProcess(String name) {
    this.name = name;
    this.files = TempDirectory.create(name);
  }

  /** Returns the command that runs the server in the foreground, in {@link #directory()}. */
  protected abstract List<String> command();

  /** Tells whether the server serves by now. An exception means that it does not. */
  protected abstract boolean isReady() throws IOException;

  /** Returns the lock URL of this server alone. */
  public abstract String url();

  /** Returns the port for clients. */
  public final int port() {
    return port;
  }

  /** Returns {@code 127.0.0.1:port}. */
  public final String address() {
    return Ports.LOOPBACK + ":" + port;
  }

  /** Returns the server's working directory. A server in a container does not see it. */
  public final Path directory() {
    return files.path();
  }

  /**
   * Starts the server and blocks until it serves. If that fails, the server is closed.
   *
   * @throws IllegalStateException with the server's log, if it does not come up
   */
  public ServerProcess start() {
    launch();
    awaitReady();
    return this;
  }

  /** Starts the server without waiting, for a member that cannot serve until its peers run. */
  public final void launch() {
    if (isRunning()) {
      throw new IllegalStateException(this + " is already running");
    }
    try {
      runner().launch();
    } catch (RuntimeException failure) {
      close();
      throw new IllegalStateException("Cannot start " + this + ": " + failure, failure);
    }
  }

  /** Blocks until a launched server serves, and fails as {@link #start()} does. */
  public final void awaitReady() {
    try {
      Await.until(this + " serves", START_LIMIT, () -> !isRunning() || isReady());
      if (!isRunning()) {
        throw new AssertionError(this + " has exited");
      }
    } catch (AssertionError failure) {
      String log = log();
      close();
      String tail = log.substring(Math.max(0, log.length() - LOG_CHARACTERS_SHOWN));
      throw new IllegalStateException(failure.getMessage() + ". Its log ends:\n" + tail, failure);
    }
  }

  /** Tells whether the server's process exists, paused or not. */
  public final boolean isRunning() {
    return runner().isRunning();
  }

  /** Returns the server's output since it was last started. */
  public final String log() {
    return runner().log();
  }

  /** Shuts the server down in good order, and blocks until it is gone. */
  public final void stop() {
    runner().stop();
  }

  /** Ends the server as a crash would, and blocks until it is gone. */
  public final void kill() {
    runner().kill();
  }

  /** Freezes the server. Its connections stay open and silent. */
  public final void pause() {
    runner().pause();
  }

  /** Lets a paused server go on. */
  public final void resume() {
    runner().resume();
  }

  /**
   * Kills the server if it runs, starts it on the same port and data, and blocks until it serves.
   */
  public final void restart() {
    kill();
    start();
  }

  @Override
  public final void close() {
    try (files) {
      runner().close();
    }
  }

  @Override
  public String toString() {
    return name + " on " + address();
  }

  /** Sends text to the server's port, and returns what it answers until it hangs up. */
  protected final String exchange(String request) throws IOException {
    try (Socket socket = connect()) {
      socket.getOutputStream().write(request.getBytes(UTF_8));
      return new String(socket.getInputStream().readAllBytes(), UTF_8);
    }
  }

  /** Tells whether the server's port takes connections. */
  protected final boolean isListening() {
    try {
      connect().close();
      return true;
    } catch (IOException refused) {
      return false;
    }
  }

  private Socket connect() throws IOException {
    Socket socket = new Socket();
    socket.setSoTimeout(SOCKET_TIMEOUT_MILLIS);
    socket.connect(
        new InetSocketAddress(InetAddress.getLoopbackAddress(), port), SOCKET_TIMEOUT_MILLIS);
    return socket;
  }

  Runner newRunner() {
    return new LocalRunner(directory(), this::command);
  }

  static Optional<String> variable(String name) {
    return Optional.ofNullable(System.getenv(name)).map(String::strip).filter(v -> !v.isEmpty());
  }

  private synchronized Runner runner() {
    if (runner == null) {
      runner = newRunner();
    }
    return runner;
  }
}
