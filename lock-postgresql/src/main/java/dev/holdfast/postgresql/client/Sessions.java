package dev.holdfast.postgresql.client;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.holdfast.BackendUnavailableException;
import dev.holdfast.spi.BlockingCalls;
import dev.holdfast.spi.Deadline;
import dev.holdfast.spi.ReconnectPacer;
import dev.holdfast.spi.StoreContext;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;

/**
 * One client's connections. A request takes whichever comes first, a free one or a new one, so a
 * source that has none to give stalls nobody while one is left. Thread-safe.
 */
public final class Sessions implements AutoCloseable {
  private static final int MOST_OPEN = 8;
  private static final int MOST_OPENING = 2;
  private static final Duration SPARE_TIME = Duration.ofSeconds(10);

  /** What a request does. It may be run twice. */
  @FunctionalInterface
  public interface Work<T> {
    /** If it is repeated, the first try may have taken effect. */
    T run(Session session, boolean repeated) throws SQLException;
  }

  private final Source source;
  private final Duration timeout;
  private final BooleanSupplier needsReserve;
  private final BlockingCalls calls;
  private final ReconnectPacer pacer = new ReconnectPacer();
  private volatile boolean everReached;
  private volatile boolean failing;

  @GuardedBy("this")
  private final Deque<Session> idle = new ArrayDeque<>();

  @GuardedBy("this")
  private final Deque<CompletableFuture<Session>> waiting = new ArrayDeque<>();

  @GuardedBy("this")
  private int busy;

  @GuardedBy("this")
  private int opening;

  @GuardedBy("this")
  private boolean closed;

  /**
   * Does no I/O.
   *
   * @param needsReserve tells whether to keep one borrowed connection
   */
  public Sessions(StoreContext context, Source source, BooleanSupplier needsReserve) {
    this.source = source;
    this.needsReserve = needsReserve;
    timeout = context.timeout();
    calls = new BlockingCalls(context, "postgresql");
  }

  /** Makes a request within the timeout, and throws what a store may throw. */
  public <T> T call(Work<T> work) {
    return callOnOwnThread(work, false);
  }

  /** As {@link #call}, but ahead of those that wait, and beyond the limit on connections. */
  public <T> T callFirst(Work<T> work) {
    return callOnOwnThread(work, true);
  }

  /**
   * As {@link #call}, for a request so small that sending it cannot block. It saves two thread
   * switches, except where the caller's thread could do harm: a borrowed connection may be a proxy
   * that follows that thread's transaction, and interrupting a virtual thread closes its socket.
   */
  public <T> T callSmall(Work<T> work) {
    boolean virtual = Thread.currentThread().getClass().getName().endsWith("VirtualThread");
    return source.lends() || virtual ? call(work) : run(work, Deadline.after(timeout), false);
  }

  private <T> T callOnOwnThread(Work<T> work, boolean urgent) {
    Deadline deadline = Deadline.after(timeout);
    AtomicBoolean connected = new AtomicBoolean();
    Work<T> noted =
        (session, repeated) -> {
          connected.set(true);
          return work.run(session, repeated);
        };
    try {
      return calls.call(() -> run(noted, deadline, urgent));
    } catch (BackendUnavailableException failure) {
      if (source.lends() && !connected.get() && deadline.hasPassed()) {
        throw new BackendUnavailableException(
            "The DataSource gave no connection within %d ms: its pool may be exhausted, or the server down"
                .formatted(timeout.toMillis()),
            failure);
      }
      throw failure;
    }
  }

  private <T> T run(Work<T> work, Deadline deadline, boolean urgent) {
    try {
      return attempt(work, deadline, urgent, false);
    } catch (SQLException failure) {
      throw PostgresErrors.translate(failure, everReached);
    }
  }

  private <T> T attempt(Work<T> work, Deadline deadline, boolean urgent, boolean repeated)
      throws SQLException {
    Session session = take(deadline, urgent);
    boolean sound = false;
    try {
      // A request that is nearly out of time must not break the one connection that is left.
      Deadline limit = source.lends() ? Deadline.after(timeout) : deadline;
      T result = session.runPastTimeout(work, repeated, limit);
      sound = true;
      everReached = true;
      return result;
    } catch (SQLException failure) {
      sound = !PostgresErrors.endsConnection(failure);
      if (!sound) {
        removeIdle(any -> true).forEach(Session::discard);
      }
      // A restart or an idle timeout that is long past must fail no request.
      if (sound || repeated || !session.reused || deadline.hasPassed()) {
        throw failure;
      }
    } finally {
      putBack(session, sound);
    }
    return attempt(work, deadline, urgent, true);
  }

  private Session take(Deadline deadline, boolean urgent) throws SQLException {
    CompletableFuture<Session> turn = new CompletableFuture<>();
    synchronized (this) {
      if (closed) {
        throw new BackendUnavailableException("The client is closed");
      } else if (!idle.isEmpty()) {
        busy++;
        return idle.pop();
      } else if (urgent) {
        waiting.addFirst(turn);
      } else {
        waiting.addLast(turn);
      }
      openIfNeeded(urgent);
    }
    deadline.await(turn);
    synchronized (this) {
      if (!turn.isDone()) {
        turn.cancel(false);
        waiting.removeIf(CompletableFuture::isDone);
        throw new BackendUnavailableException("Got no connection to PostgreSQL in time");
      }
    }
    try {
      return turn.join();
    } catch (CompletionException failed) {
      if (failed.getCause() instanceof SQLException refused) {
        throw refused;
      }
      throw failed.getCause() instanceof RuntimeException thrown ? thrown : failed;
    }
  }

  @GuardedBy("this")
  private void openIfNeeded(boolean urgent) {
    boolean room =
        urgent
            ? opening < 2 * MOST_OPENING
            : opening < Math.min(MOST_OPENING, waiting.size()) && busy + opening < MOST_OPEN;
    if (room && !closed) {
      var unused = calls.start(this::open);
      opening++;
    }
  }

  private boolean open() {
    List<CompletableFuture<Session>> asking = List.of();
    try {
      if (failing) {
        pacer.takeTurn().sleep();
      }
      synchronized (this) {
        asking = List.copyOf(waiting);
      }
      Session session = Session.open(source, timeout);
      failing = false;
      synchronized (this) {
        busy++;
      }
      putBack(session, true);
    } catch (Throwable failure) {
      failing = true;
      synchronized (this) {
        // Those who came later get a try of their own, and a connection in use may serve them all.
        if (busy == 0) {
          asking.forEach(turn -> turn.completeExceptionally(failure));
          waiting.removeIf(CompletableFuture::isDone);
        }
      }
    } finally {
      synchronized (this) {
        opening--;
        openIfNeeded(false);
      }
    }
    return true;
  }

  private void putBack(Session session, boolean sound) {
    synchronized (this) {
      if (sound && !waiting.isEmpty()) {
        waiting.pop().complete(session);
        return;
      }
      busy--;
      if (sound
          && !closed
          && (!source.lends() || (idle.isEmpty() && needsReserve.getAsBoolean()))) {
        session.reused = true;
        session.keepUntil = Deadline.after(SPARE_TIME);
        idle.push(session);
        return;
      }
      openIfNeeded(false);
    }
    if (sound) {
      session.close();
    } else {
      session.discard();
    }
  }

  /** Closes the connections that a burst has left, and a borrowed one that is no longer needed. */
  public void trim() {
    Session latest;
    synchronized (this) {
      latest = idle.peek();
    }
    removeIdle(
            session ->
                source.lends()
                    ? !needsReserve.getAsBoolean()
                    : session != latest && session.keepUntil.hasPassed())
        .forEach(Session::close);
  }

  private synchronized List<Session> removeIdle(Predicate<Session> unwanted) {
    List<Session> removed = idle.stream().filter(unwanted).toList();
    idle.removeAll(removed);
    return removed;
  }

  /** Runs a task on another thread, and does not block. */
  public void start(Runnable task) {
    var unused =
        calls.start(
            () -> {
              task.run();
              return true;
            });
  }

  /** Closes the idle connections now, and the others when their requests end. */
  @Override
  public void close() {
    synchronized (this) {
      closed = true;
      waiting.forEach(turn -> turn.completeExceptionally(new SQLException("the client is closed")));
      waiting.clear();
    }
    calls.close();
    removeIdle(any -> true).forEach(Session::close);
  }
}
