package dev.holdfast.postgresql.client;

import dev.holdfast.LockConfigurationException;
import dev.holdfast.postgresql.client.Sessions.Work;
import dev.holdfast.postgresql.client.Source.Route;
import dev.holdfast.spi.Deadline;
import java.net.Socket;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.postgresql.core.BaseConnection;
import org.postgresql.core.TransactionState;
import org.postgresql.util.PSQLWarning;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A connection in auto-commit mode, which goes back as it came. One thread uses it at a time. */
public final class Session {
  private static final Logger LOG = LoggerFactory.getLogger(Session.class);

  /** Reads the current row. */
  @FunctionalInterface
  public interface Row<T> {
    /** Does no I/O. */
    T read(ResultSet row) throws SQLException;
  }

  private final Source source;
  private final Connection connection;
  private final boolean hadAutoCommit;
  private final int hadNetworkTimeout;

  /** Whether it has lain idle, so that it may have died unnoticed. */
  boolean reused;

  Deadline keepUntil;

  private Deadline requestDeadline;
  private boolean dedicationSettled;

  private Session(Source source, Connection connection, Deadline deadline) throws SQLException {
    this.source = source;
    this.connection = connection;
    hadAutoCommit = connection.getAutoCommit();
    hadNetworkTimeout = connection.getNetworkTimeout();
    keepUntil = deadline;
    requestDeadline = deadline;
    refuseIfInUse();
    limit(deadline);
    connection.setAutoCommit(true);
  }

  /**
   * Turning auto-commit on commits. That is harmless where a pool has only set the schema, but a
   * source with a single connection hands out the application's own transaction.
   */
  private void refuseIfInUse() throws SQLException {
    if (!connection.isWrapperFor(BaseConnection.class)) {
      throw new LockConfigurationException("The data source's connections are not pgjdbc's");
    }
    String hasWritten = "SELECT pg_catalog.txid_current_if_assigned() IS NOT NULL";
    if (driver().getTransactionState() != TransactionState.IDLE
        && query(hasWritten, row -> row.getBoolean(1)).get(0)) {
      throw new LockConfigurationException(
          "The data source gave a connection that is inside a transaction. Give a pool, or a URL");
    }
  }

  /** The timeout counts from when the source has given a connection. */
  static Session open(Source source, Duration timeout) throws SQLException {
    Connection connection = source.connect();
    try {
      return new Session(source, connection, Deadline.after(timeout));
    } catch (SQLException | RuntimeException failure) {
      connection.close();
      throw failure;
    }
  }

  /** Limits each wait for an answer. The socket is closed then, since a cancel can fake success. */
  private void limit(Deadline deadline) throws SQLException {
    connection.setNetworkTimeout(Runnable::run, (int) deadline.remaining().toMillis() + 1);
  }

  /** Runs a statement, and returns its rows. */
  public <T> List<T> query(String sql, Row<T> reader, Object... arguments) throws SQLException {
    try (PreparedStatement statement = connection.prepareStatement(sql)) {
      for (int i = 0; i < arguments.length; i++) {
        statement.setObject(i + 1, arguments[i]);
      }
      List<T> rows = new ArrayList<>();
      try (ResultSet row = statement.execute() ? statement.getResultSet() : null) {
        while (row != null && row.next()) {
          rows.add(reader.read(row));
        }
      }
      requireReplicated(statement.getWarnings());
      return rows;
    }
  }

  /** Runs a statement that has no result. */
  public void run(String sql, Object... arguments) throws SQLException {
    query(sql, row -> true, arguments);
  }

  /** A commit whose wait for a standby was cancelled reports success, and only warns. */
  private static void requireReplicated(@Nullable SQLWarning first) throws SQLException {
    for (SQLWarning warning = first; warning != null; warning = warning.getNextWarning()) {
      if (warning instanceof PSQLWarning server
          && "SyncRepWaitForLSN".equals(server.getServerErrorMessage().getRoutine())) {
        throw new SQLException(warning.getMessage(), PostgresErrors.NOT_REPLICATED);
      }
    }
  }

  /** Tells whether a pooler stands between. Most make up the process id that they announce. */
  public boolean isPooled() throws SQLException {
    int announced = driver().getBackendPID();
    return source.route() == Route.POOLED
        || query("SELECT pg_catalog.pg_backend_pid()", row -> row.getInt(1)).get(0) != announced;
  }

  /** Whatever stands between has a connection of its own, with other ports or addresses. */
  private boolean isDirect() throws SQLException {
    Socket socket = DriverWorkarounds.socket(driver()).orElse(null);
    if (socket == null || socket.getLocalPort() <= 0) {
      return false;
    }
    String sql =
        """
        SELECT pg_catalog.inet_client_addr() = pg_catalog.split_part(?, '%', 1)::inet
          AND pg_catalog.inet_client_port() = ? AND pg_catalog.inet_server_port() = ?
        """;
    String address = socket.getLocalAddress().getHostAddress();
    return query(sql, row -> row.getBoolean(1), address, socket.getLocalPort(), socket.getPort())
        .get(0);
  }

  /**
   * Runs a statement that changes the session for good, and has the server prepare all later ones.
   * It does so once, and only if the session is known to serve nobody else.
   */
  public void dedicate(String sql, Object... arguments) throws SQLException {
    if (dedicationSettled || source.lends()) {
      return;
    }
    boolean direct = source.route() == Route.DIRECT || isDirect();
    limit(requestDeadline);
    if (direct && !isPooled()) {
      limit(requestDeadline);
      run(sql, arguments);
      driver().setPrepareThreshold(1);
    }
    limit(requestDeadline);
    dedicationSettled = true;
  }

  /**
   * Runs a request, and repeats it without {@code statement_timeout} if that may have ended it. No
   * statement can lift its own timeout, and doing so beforehand would cost every request a round
   * trip. Behind a pooler it stays, since the change could reach another client.
   */
  <T> T runPastTimeout(Work<T> work, boolean repeated, Deadline deadline) throws SQLException {
    requestDeadline = deadline;
    limit(deadline);
    try {
      return work.run(this, repeated);
    } catch (SQLException failure) {
      if (!PostgresErrors.isCancelled(failure) || deadline.hasPassed()) {
        throw failure;
      }
      limit(deadline);
      String timeout = query("SHOW statement_timeout", row -> row.getString(1)).get(0);
      if (timeout.equals("0") || isPooled()) {
        throw failure;
      }
      try {
        setStatementTimeout("0");
        return work.run(this, true);
      } finally {
        if (!connection.isClosed()) {
          setStatementTimeout(timeout);
        }
      }
    }
  }

  private void setStatementTimeout(String value) throws SQLException {
    run("SELECT pg_catalog.set_config('statement_timeout', ?, false)", value);
  }

  BaseConnection driver() throws SQLException {
    return connection.unwrap(BaseConnection.class);
  }

  /** Closes it, or gives it back to its pool. */
  void close() {
    try (connection) {
      connection.setAutoCommit(hadAutoCommit);
      connection.setNetworkTimeout(Runnable::run, hadNetworkTimeout);
    } catch (SQLException broken) {
      LOG.debug("A connection did not close cleanly", broken);
    }
  }

  /** Breaks it, so that no pool lends it again: a pool keeps one that leads to a standby. */
  void discard() {
    try {
      connection.abort(Runnable::run);
    } catch (SQLException broken) {
      LOG.debug("A connection could not be aborted", broken);
    }
    close();
  }
}
