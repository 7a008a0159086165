package dev.holdfast.postgresql;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.LockConfigurationException;
import dev.holdfast.postgresql.client.Session;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;

/** Creates the stored format, which is in {@code claims-1.sql}, and checks its version. */
final class PostgresLayout {
  private static final int FORMAT = 1;
  private static final int OLDEST_SERVER = 14;

  private static final String EXISTS =
      """
      EXISTS (SELECT FROM pg_catalog.pg_tables WHERE schemaname = 'holdfast' AND tablename = 'formats')\
      """;

  /** One statement, so that a client that vanishes leaves no lock. The number spells "holdfast". */
  private static final String CREATE =
      """
      DO $create$ BEGIN
        COMMIT;
        SET TRANSACTION ISOLATION LEVEL READ COMMITTED, READ WRITE;
        SET LOCAL lock_timeout = 0;
        SET LOCAL search_path = pg_catalog, pg_temp;
        PERFORM pg_advisory_xact_lock(7525352680829580148);
        IF NOT %s THEN EXECUTE $file$%s$file$; END IF;
        COMMIT;
      END $create$
      """;

  /** What one lock may not try, but renewals, later grants or a restarted server need. */
  private static final String MISSING_RIGHTS =
      """
      SELECT what || ' on holdfast.' || name
      FROM (VALUES ('UPDATE', 'claims'), ('INSERT', 'numbering'), ('UPDATE', 'numbering'),
        ('SELECT', 'grant_numbers'), ('UPDATE', 'grant_numbers')) AS needed(what, name)
      WHERE NOT pg_catalog.has_table_privilege('holdfast.' || name, what)
      """;

  private PostgresLayout() {}

  /** Returns where a client hears of its claims. */
  static String channel(String clientId) {
    return "holdfast_" + clientId;
  }

  /** Once the schema exists, this only reads. */
  static void prepare(Session session) throws SQLException {
    int server = session.query("SHOW server_version_num", row -> row.getInt(1) / 10_000).get(0);
    if (server < OLDEST_SERVER) {
      throw new LockConfigurationException(
          "Locks need PostgreSQL " + OLDEST_SERVER + " or later, but this server is " + server);
    }
    if (!session.query("SELECT " + EXISTS, row -> row.getBoolean(1)).get(0)) {
      session.run(CREATE.formatted(EXISTS, script()));
    }
    List<Integer> oldestClient =
        session.query(
            "SELECT oldest_client FROM holdfast.formats WHERE part = 'claims'",
            row -> row.getInt(1));
    if (oldestClient.isEmpty()) {
      throw new LockConfigurationException(
          "holdfast.formats has no row for claims. If the schema was copied without its data, drop"
              + " it, and let a client or claims-1.sql create it");
    } else if (oldestClient.get(0) > FORMAT) {
      throw new LockConfigurationException(
          "The schema holdfast needs clients of format %d or later, and this one has format %d. Upgrade it"
              .formatted(oldestClient.get(0), FORMAT));
    }
  }

  static void requireRights(Session session) throws SQLException {
    List<String> missing = session.query(MISSING_RIGHTS, row -> row.getString(1));
    if (!missing.isEmpty()) {
      throw new SQLException("permission denied: " + String.join(", ", missing), "42501");
    }
  }

  private static String script() {
    try (InputStream file = PostgresLayout.class.getResourceAsStream("claims-1.sql")) {
      return new String(Objects.requireNonNull(file, "claims-1.sql").readAllBytes(), UTF_8);
    } catch (IOException unreadable) {
      throw new UncheckedIOException(unreadable);
    }
  }
}
