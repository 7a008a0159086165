package dev.holdfast.postgresql;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.tck.server.PostgresServer;
import java.io.IOException;
import java.io.InputStream;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.stream.Collectors;

/** What tests do to a server directly. */
final class Sql {
  static final String SESSION_STATE =
      """
      SELECT (SELECT md5(string_agg(name || setting, ',')) FROM pg_settings WHERE name !~ '^plpgsql')
        || (SELECT count(*) FROM pg_listening_channels())
        || concat(current_setting('holdfast.durable', true), current_setting('holdfast.dedicated', true),
          current_setting('holdfast.checked_number', true))
      """;

  private Sql() {}

  static Connection connect(PostgresServer server) throws SQLException {
    return DriverManager.getConnection(server.jdbcUrl());
  }

  /** Returns the first value of the result, or "" if there is none. */
  static String run(Connection connection, String sql) throws SQLException {
    try (Statement statement = connection.createStatement();
        ResultSet row = statement.execute(sql) ? statement.getResultSet() : null) {
      return row != null && row.next() ? row.getString(1) : "";
    }
  }

  static String run(PostgresServer server, String sql) throws SQLException {
    try (Connection connection = connect(server)) {
      connection.setTransactionIsolation(Connection.TRANSACTION_READ_COMMITTED);
      return run(connection, sql);
    }
  }

  static long count(PostgresServer server, String from) throws SQLException {
    return Long.parseLong(run(server, "SELECT count(*) FROM " + from));
  }

  /** Takes the lock that a placement has until it commits. */
  static void lockQueue(Connection transaction, String namespace, String name) throws SQLException {
    run(
        transaction,
        "SELECT pg_advisory_xact_lock(holdfast.queue_lock('%s', '%s'))".formatted(namespace, name));
  }

  /** Returns the file that ships for migration tools. */
  static String script() throws IOException {
    try (InputStream file = PostgresBackend.class.getResourceAsStream("claims-1.sql")) {
      return new String(file.readAllBytes(), UTF_8);
    }
  }

  /** Returns the grants that the file's comment asks for. */
  static String grantsTo(String role) throws IOException {
    return script()
        .lines()
        .filter(line -> line.startsWith("--   GRANT"))
        .map(line -> line.substring(2).replace(" app;", " " + role + ";"))
        .collect(Collectors.joining());
  }

  static long rows(PostgresServer server, String namespace) throws SQLException {
    return count(server, "holdfast.claims WHERE namespace = '" + namespace + "'");
  }

  static void dropClaims(PostgresServer server, String namespace, String name) throws SQLException {
    run(
        server,
        "DELETE FROM holdfast.claims WHERE namespace = '%s' AND name = '%s'"
            .formatted(namespace, name));
  }
}
