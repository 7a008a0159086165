package dev.holdfast.examples.sql;

import dev.holdfast.tck.BackendFixture;
import dev.holdfast.tck.server.Ports;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Optional;
import javax.sql.DataSource;
import org.h2.jdbcx.JdbcDataSource;
import org.h2.tools.Server;

/** H2 as a TCP server on loopback, with its data in files so that it survives a restart. */
final class H2Fixture implements BackendFixture {
  static {
    System.setProperty("h2.bindAddress", "127.0.0.1");
    // After a wrong password H2 delays logins, which would disturb the tests running beside it.
    System.setProperty("h2.delayWrongPasswordMin", "0");
  }

  private final Path directory;
  private final int port = Ports.free();
  // H2 closes a database with its last connection, so this one keeps it open.
  private Connection admin;
  private Server server;

  H2Fixture(Path directory) throws SQLException {
    this.directory = directory;
    start();
  }

  @Override
  public String url() {
    return "h2://app:secret@127.0.0.1:" + port + "/locks";
  }

  @Override
  public Optional<String> urlWithWrongCredentials() {
    return Optional.of(url().replace("secret", "wrong"));
  }

  @Override
  public void restart() throws SQLException {
    stop();
    start();
  }

  @Override
  public void dropClaims(String namespace, String name) throws SQLException {
    try (PreparedStatement drop =
        admin.prepareStatement("DELETE FROM holdfast_locks WHERE namespace = ? AND name = ?")) {
      drop.setString(1, namespace);
      drop.setString(2, name);
      drop.executeUpdate();
    }
  }

  @Override
  public long leftovers(String namespace) throws SQLException {
    try (PreparedStatement count =
        admin.prepareStatement("SELECT COUNT(*) FROM holdfast_locks WHERE namespace = ?")) {
      count.setString(1, namespace);
      try (ResultSet rows = count.executeQuery()) {
        rows.next();
        return rows.getLong(1);
      }
    }
  }

  @Override
  public void close() {
    try {
      stop();
    } catch (SQLException failure) {
      throw new IllegalStateException(failure);
    }
  }

  DataSource dataSource() {
    return dataSource("jdbc:h2:tcp://127.0.0.1:" + port + "/locks;NETWORK_TIMEOUT=2000");
  }

  void execute(String sql) throws SQLException {
    try (Statement statement = admin.createStatement()) {
      statement.execute(sql);
    }
  }

  private void start() throws SQLException {
    admin = dataSource("jdbc:h2:" + directory.resolve("locks")).getConnection();
    execute("RUNSCRIPT FROM 'classpath:holdfast-schema.sql'");
    server =
        Server.createTcpServer(
                "-tcpPort", "" + port, "-baseDir", directory.toString(), "-tcpDaemon")
            .start();
  }

  private void stop() throws SQLException {
    server.stop();
    execute("SHUTDOWN");
  }

  private static DataSource dataSource(String url) {
    JdbcDataSource source = new JdbcDataSource();
    source.setURL(url);
    source.setUser("app");
    source.setPassword("secret");
    return source;
  }
}
