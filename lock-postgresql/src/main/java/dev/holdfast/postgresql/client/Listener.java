package dev.holdfast.postgresql.client;

import dev.holdfast.spi.Deadline;
import dev.holdfast.spi.StoreContext;
import java.sql.SQLException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.postgresql.PGNotification;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Listens on one channel, with a connection of its own, for as long as it is wanted. Thread-safe.
 */
public final class Listener implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Listener.class);
  private static final int READ_MILLIS = 200;
  private static final Duration HEARTBEAT = Duration.ofSeconds(2);
  private static final Duration LINGER = Duration.ofSeconds(3);
  private static final Duration ECHO_TIME = Duration.ofMillis(500);
  private static final Duration PAUSE_AFTER_FAILURE = Duration.ofSeconds(1);
  private static final Duration PAUSE_AFTER_SILENCE = Duration.ofMinutes(1);

  private final StoreContext context;
  private final Source source;
  private final Sessions sessions;
  private final String channel;
  private final Consumer<String> onPayload;
  private final Runnable onListening;
  private final AtomicBoolean running = new AtomicBoolean();
  private final CompletableFuture<Boolean> tested = new CompletableFuture<>();
  private volatile Deadline wantedUntil = Deadline.after(Duration.ZERO);
  private volatile Deadline pausedUntil = wantedUntil;
  private volatile boolean loggingIn;
  private volatile boolean listening;
  private volatile boolean silent;
  private volatile boolean closed;

  /**
   * Does no I/O.
   *
   * @param channel of {@code [a-z0-9_]}
   * @param onListening runs each time that it starts, since what was sent before is lost
   */
  public Listener(
      StoreContext context,
      Source source,
      Sessions sessions,
      String channel,
      Consumer<String> onPayload,
      Runnable onListening) {
    this.context = context;
    this.source = source;
    this.sessions = sessions;
    this.channel = channel;
    this.onPayload = onPayload;
    this.onListening = onListening;
  }

  /** Has it listen for the next few seconds. It does not block. */
  public void want() {
    wantedUntil = Deadline.after(LINGER);
    start();
  }

  /** Tells whether notifications are thought to arrive. */
  public boolean isListening() {
    return listening;
  }

  /** Tells whether it is opening a connection of its own, on which it expects to hear. */
  public boolean isLoggingIn() {
    return loggingIn;
  }

  /** Tells whether a pooler swallows notifications. Until that is known, it blocks to try. */
  public boolean isSilenced() {
    if (!tested.isDone()) {
      start();
      Deadline.after(context.timeout()).await(tested);
    }
    return silent;
  }

  private void start() {
    if (!closed && pausedUntil.hasPassed() && running.compareAndSet(false, true)) {
      // An exhausted pool can keep it waiting for long, on a server that is not busy.
      loggingIn = !source.lends() && !silent;
      try {
        sessions.start(this::run);
      } catch (Error noThread) {
        loggingIn = false;
        running.set(false);
        throw noThread;
      }
    }
  }

  private void run() {
    Session session = null;
    try {
      session = Session.open(source, context.timeout());
      loggingIn = false;
      silent = session.isPooled() && !hearsEcho(session);
      tested.complete(true);
      if (silent) {
        pausedUntil = Deadline.after(PAUSE_AFTER_SILENCE);
      } else {
        listen(session);
      }
      session.close();
      session = null;
    } catch (SQLException | RuntimeException failure) {
      LOG.debug("Cannot listen, so waiters poll", failure);
      pausedUntil = Deadline.after(PAUSE_AFTER_FAILURE);
    } finally {
      loggingIn = false;
      listening = false;
      running.set(false);
      if (session != null) {
        session.discard();
      }
    }
  }

  /**
   * The echo comes from another connection, or a pooler could pass by chance. It has a channel of
   * its own, so that a subscription that stays behind in the pooler sends nothing to others.
   */
  private boolean hearsEcho(Session session) throws SQLException {
    String echo = channel + "_echo";
    session.run("LISTEN " + echo);
    sessions.call(
        (other, repeated) -> {
          other.run("NOTIFY " + echo);
          other.driver().getNotifications(); // Drops the echo, if it has strayed here.
          return true;
        });
    boolean heard = read(session, (int) ECHO_TIME.toMillis()).length > 0;
    session.run("UNLISTEN " + echo);
    return heard;
  }

  private void listen(Session session) throws SQLException {
    session.run("LISTEN " + channel);
    DriverWorkarounds.setWaitsForMore(session.driver(), false);
    listening = true;
    onListening.run();
    Deadline heartbeat = Deadline.after(HEARTBEAT);
    while (!closed && !wantedUntil.hasPassed()) {
      for (PGNotification notification : read(session, READ_MILLIS)) {
        onPayload.accept(notification.getParameter());
      }
      if (heartbeat.hasPassed()) {
        session.run("SELECT 1");
        heartbeat = Deadline.after(HEARTBEAT);
      }
    }
    listening = false;
    DriverWorkarounds.setWaitsForMore(session.driver(), true);
    session.run("UNLISTEN " + channel);
    session.driver().getNotifications();
  }

  private static PGNotification[] read(Session session, int millis) throws SQLException {
    PGNotification[] news = session.driver().getNotifications(millis);
    return news == null ? new PGNotification[0] : news;
  }

  /** Makes it stop within a moment. It does not block. */
  @Override
  public void close() {
    closed = true;
  }
}
