package dev.holdfast.postgresql;

import dev.holdfast.ClaimInfo;
import dev.holdfast.postgresql.client.Session;
import dev.holdfast.spi.Names;
import dev.holdfast.spi.StoredClaim;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.OffsetDateTime;
import java.util.List;
import java.util.Optional;

/** Reads claims and settings. Each read is one snapshot, and blocks nobody. */
final class Inspector {
  /** What a probe locks. No name is empty. */
  static final String PROBE_KEY = "";

  private static final String LIVE =
      """
      SELECT name, id, grant_number IS NOT NULL AS held, permits, owner, since, place
      FROM holdfast.claims WHERE NOT released AND expires_at > pg_catalog.clock_timestamp()
      """;

  private static final String INSPECT =
      LIVE + "AND queue = pg_catalog.sha256(pg_catalog.convert_to(?, 'UTF8')) ORDER BY place";

  /** It has no join, which a planner that expects few rows would make quadratic. */
  private static final String LIST =
      """
      WITH live AS (%s AND namespace = ? AND name <> '' AND pg_catalog.starts_with(name, ?))
      SELECT * FROM live
      WHERE name <= (SELECT max(name) FROM (SELECT DISTINCT name FROM live ORDER BY name LIMIT ?) AS listed)
      ORDER BY name, place
      """
          .formatted(LIVE);

  private static final String WARNINGS =
      """
      SELECT 'fsync is off, so a power cut can lose held locks. Turn it on'
        WHERE pg_catalog.current_setting('fsync') = 'off'
      UNION ALL SELECT 'autovacuum is off, so locks get slower with use. Turn it on, or vacuum holdfast.claims'
        WHERE pg_catalog.current_setting('autovacuum') = 'off'
      UNION ALL SELECT 'No replica is synchronous, so a failover can lose held locks. Set synchronous_standby_names'
        WHERE pg_catalog.current_setting('synchronous_standby_names') = ''
          AND EXISTS (SELECT FROM pg_catalog.pg_stat_replication)
      UNION ALL SELECT name || ' is ' || setting || ' ms, so behind this pooler slow requests fail early. Raise it for this role'
        FROM pg_catalog.pg_settings WHERE name = 'statement_timeout' AND ?
          AND CASE WHEN vartype = 'integer' THEN setting::integer END BETWEEN 1 AND ? - 1
      """;

  private Inspector() {}

  static List<ClaimInfo> inspect(Session session, String namespace, String key)
      throws SQLException {
    return session.query(INSPECT, Inspector::claim, namespace + "/" + key);
  }

  static List<ClaimInfo> list(Session session, String namespace, String keyPrefix, int limit)
      throws SQLException {
    return session.query(LIST, Inspector::claim, namespace, keyPrefix, limit);
  }

  static List<String> warnings(Session session, int timeoutMillis) throws SQLException {
    return session.query(WARNINGS, row -> row.getString(1), session.isPooled(), timeoutMillis);
  }

  private static ClaimInfo claim(ResultSet row) throws SQLException {
    return new StoredClaim(
        Names.decode(row.getString("name")),
        row.getString("id"),
        row.getBoolean("held"),
        row.getInt("permits"),
        row.getString("owner"),
        Optional.of(row.getObject("since", OffsetDateTime.class).toInstant()),
        /* expires= */ true);
  }
}
