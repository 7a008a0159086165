package dev.holdfast.postgresql;

import dev.holdfast.tck.Await;
import dev.holdfast.tck.BackendFixture;
import dev.holdfast.tck.server.PostgresServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;

/** A primary and a streaming standby, which can change places. */
final class PostgresPair implements BackendFixture {
  volatile PostgresServer primary;
  volatile PostgresServer standby;
  private final String url;
  private final boolean synchronous;

  PostgresPair(boolean synchronous) throws SQLException {
    this.synchronous = synchronous;
    primary = newServer().start();
    standby = newServer().standbyOf(primary).start();
    url = standby.url().replace("/postgres:secret@", "/postgres:secret@" + primary.address() + ",");
    awaitStreaming();
  }

  /** Commits ask for no standby by default, so locks must ask for it themselves. */
  private PostgresServer newServer() {
    return Database.quickServer()
        .fromBinary()
        .setting("synchronous_commit", "local")
        // Replay then waits for a short query, instead of cancelling it.
        .setting("max_standby_archive_delay", "-1")
        .setting("max_standby_streaming_delay", "-1")
        .setting("wal_keep_size", "256MB")
        .setting("wal_retrieve_retry_interval", "100ms")
        .setting("synchronous_standby_names", synchronous ? "*" : "");
  }

  void awaitStreaming() {
    String state = synchronous ? "sync" : "async";
    Await.until(
        "the standby streams",
        () ->
            Sql.count(
                    primary,
                    "pg_stat_replication WHERE state = 'streaming' AND sync_state = '"
                        + state
                        + "'")
                == 1);
  }

  /** Kills the primary, promotes the standby, and makes the old primary a new copy of it. */
  void failOver() throws SQLException, IOException {
    PostgresServer old = primary;
    old.kill();
    if (!standby.isRunning()) {
      standby.start();
    }
    // A query that waited for the promotion would hold up the replay with its snapshot.
    Sql.run(standby, "SELECT pg_promote(wait => false)");
    Await.until("it is promoted", () -> Sql.run(standby, "SELECT pg_is_in_recovery()").equals("f"));
    primary = standby;
    standby = old;
    try (var files = Files.walk(old.directory().resolve("data"))) {
      for (Path file : files.sorted(Comparator.reverseOrder()).toList()) {
        Files.delete(file);
      }
    }
    old.standbyOf(primary).start();
    awaitStreaming();
  }

  @Override
  public String url() {
    return url + "?direct=true";
  }

  @Override
  public Duration ttl() {
    return Duration.ofSeconds(4);
  }

  @Override
  public void restart() {
    primary.restart();
    awaitStreaming();
  }

  @Override
  public void dropClaims(String namespace, String name) throws SQLException {
    Sql.dropClaims(primary, namespace, name);
  }

  @Override
  public long leftovers(String namespace) throws SQLException {
    return Sql.rows(primary, namespace);
  }

  @Override
  public void close() {
    List.of(standby, primary).forEach(PostgresServer::close);
  }
}
