package dev.holdfast.examples.sql;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.holdfast.BackendUnavailableException;
import dev.holdfast.LockConfigurationException;
import dev.holdfast.spi.StoreContext;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Queue;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import javax.sql.DataSource;

/** Gives JDBC what the SPI asks of a request: one time limit, no interrupts, and typed errors. */
final class Database {
  interface Request<T> {
    T run(Connection connection) throws SQLException;
  }

  // SQL states: a refused login, a missing table, and H2's missing right or database.
  private static final String REFUSALS = "28...|42...|90096|90146|90149";

  private final DataSource source;
  private final StoreContext context;
  private final Queue<Connection> idle = new ArrayBlockingQueue<>(4);
  private final ExecutorService threads;

  Database(DataSource source, StoreContext context) {
    this.source = source;
    this.context = context;
    this.threads = Executors.newCachedThreadPool(task -> context.newThread("sql", task));
  }

  /** Waits for another thread, since no JDBC setting limits connecting and a statement together. */
  <T> T call(Request<T> request) {
    try {
      return CompletableFuture.supplyAsync(() -> connectAndRun(request), threads)
          .orTimeout(context.timeout().toNanos(), NANOSECONDS)
          .join();
    } catch (CompletionException failure) {
      Throwable cause = failure.getCause();
      if (cause instanceof SQLException e && String.valueOf(e.getSQLState()).matches(REFUSALS)) {
        throw new LockConfigurationException("The database refused: " + e.getMessage(), e);
      }
      throw new BackendUnavailableException("The database is unavailable: " + cause, cause);
    }
  }

  private <T> T connectAndRun(Request<T> request) {
    Connection connection = idle.poll();
    try {
      connection = connection != null ? connection : source.getConnection();
      T answer = request.run(connection);
      if (!idle.offer(connection)) {
        discard(connection);
      } else if (threads.isShutdown()) {
        discardIdle();
      }
      return answer;
    } catch (SQLException | RuntimeException failure) {
      // What broke this connection has most likely broken the idle ones.
      discardIdle();
      if (connection != null) {
        discard(connection);
      }
      throw new CompletionException(failure);
    }
  }

  void close() {
    threads.shutdown();
    discardIdle();
  }

  private void discardIdle() {
    for (Connection each = idle.poll(); each != null; each = idle.poll()) {
      discard(each);
    }
  }

  /** Does not wait, since closing a connection is a request too. */
  private void discard(Connection connection) {
    Runnable close =
        () -> {
          try {
            connection.close();
          } catch (SQLException alreadyBroken) {
            // Nothing more can be done for it.
          }
        };
    context.newThread("sql", close).start();
  }
}
