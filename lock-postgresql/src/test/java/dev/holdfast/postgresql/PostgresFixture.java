package dev.holdfast.postgresql;

import dev.holdfast.tck.BackendFixture;
import dev.holdfast.tck.server.PostgresServer;
import java.sql.SQLException;
import java.util.Optional;

/** One server for the kit. Its defaults are the worst for locks, and must change nothing. */
class PostgresFixture implements BackendFixture {
  final PostgresServer server =
      new PostgresServer()
          .setting("max_connections", "600")
          // A killed process loses nothing that it has written, so only the waiting is saved.
          .setting("fsync", "off")
          .setting("synchronous_commit", "off")
          .setting("wal_writer_delay", "10s")
          .setting("default_transaction_isolation", "serializable")
          .setting("timezone", "Pacific/Chatham")
          .start();

  /** The kit's relays are no poolers, and faults must reach dedicated sessions too. */
  @Override
  public String url() {
    return server.url() + "?direct=true";
  }

  @Override
  public void restart() {
    if (server.isRunning()) {
      server.stop();
    }
    server.start();
  }

  @Override
  public Optional<Runnable> killSwitch() {
    return Optional.of(server::kill);
  }

  @Override
  public Optional<String> urlWithWrongCredentials() {
    return Optional.of(url().replace(":secret@", ":wrong@"));
  }

  @Override
  public void dropClaims(String namespace, String name) throws SQLException {
    Sql.dropClaims(server, namespace, name);
  }

  @Override
  public long leftovers(String namespace) throws SQLException {
    return Sql.rows(server, namespace);
  }

  @Override
  public void close() {
    server.close();
  }
}
