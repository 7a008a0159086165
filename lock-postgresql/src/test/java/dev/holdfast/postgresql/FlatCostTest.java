package dev.holdfast.postgresql;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.holdfast.ClaimInfo;
import dev.holdfast.Lease;
import dev.holdfast.LockClient;
import dev.holdfast.tck.Await;
import dev.holdfast.tck.server.PostgresServer;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Work is counted in rows read, which a busy machine does not change. */
@Timeout(120)
@Tag("long")
class FlatCostTest {
  private static final int SHARED = ClaimInfo.SHARED;

  @AutoClose
  private static final PostgresServer SERVER =
      Database.quickServer().setting("autovacuum", "off").start();

  @AutoClose private final Database db = new Database(SERVER);

  @BeforeEach
  void createSchema() throws Exception {
    db.run(Sql.script());
  }

  /** The plans are made while the table is small, with statistics that suggest no readers. */
  @Test
  void requestsReadAsManyRowsAmongTenThousandAsAmongTwenty() throws Exception {
    add("other", "other", 3, 1, true);
    db.run("ANALYZE holdfast.claims");
    List<Long> few = rowsReadAmong(20);
    assertEquals(few, rowsReadAmong(10_000));
    assertTrue(few.stream().allMatch(rows -> rows > 0), few.toString());
  }

  /** An emptied table makes a scan of any whole index look as cheap as the primary key. */
  @Test
  void aHandOverReadsNoOtherNamesRowsWithAPlanFromAnEmptiedTable() throws Exception {
    add("gone", "gone", 1, 1, true);
    db.run("DELETE FROM holdfast.claims");
    db.run("VACUUM holdfast.claims");
    long few = rowsReadToPassOn("a");
    add("other", "other", 10_000, 1, false);
    assertEquals(few, rowsReadToPassOn("b"));
  }

  private long rowsReadToPassOn(String name) throws SQLException {
    add(name, "holder", 1, 1, true);
    add(name, "waiter", 1, 1, false);
    return rowsRead(
        "CALL holdfast.pass_on(9999, 'holdfast', '%1$s', '%1$sholder-1')".formatted(name));
  }

  private List<Long> rowsReadAmong(int others) throws SQLException {
    String name = "n" + others;
    List<Long> rows = new ArrayList<>();
    add(name, "holder", others, SHARED, true);
    rows.add(rowsRead(place(name, "reader", SHARED)));
    rows.add(rowsRead(remove(name, "reader")));
    rows.add(rowsRead(remove(name, "holder-1")));
    rows.add(rowsRead(place(name, "writer", 1)));
    add(name, "waiting-reader", others, SHARED, false);
    add(name, "waiting-writer", others, 1, false);
    rows.add(rowsRead(place(name, "late", SHARED)));
    for (String id : List.of("writer", "late", "waiting-reader-9", "waiting-writer-9")) {
      rows.add(rowsRead("CALL holdfast.check_claims(9999, '{%s%s}')".formatted(name, id)));
    }
    for (String id : List.of("holder-2", "waiting-reader-1", "waiting-writer-1")) {
      rows.add(rowsRead(remove(name, id)));
    }
    add("s" + name, "holder", others, others, true);
    rows.add(rowsRead(remove("s" + name, "holder-1")));
    return rows;
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void expiredClaimsGoInStepsAndMakeNoLockBusy(boolean readers) throws Exception {
    add("a", "dead", 1_600, readers ? SHARED : 1, false);
    db.run("UPDATE holdfast.claims SET expires_at = since");
    int limit = readers ? 1 : SHARED;
    assertEquals("-2", db.run(place("a", "waiter", limit)));
    assertEquals(1_101, db.count("holdfast.claims"));
    assertEquals("{-2}", db.run("CALL holdfast.check_claims(9999, '{awaiter}')"));
    assertEquals(601, db.count("holdfast.claims"));
    db.run(remove("a", "waiter"));

    try (Lease lease = db.client().lock("a").tryAcquire().orElseThrow()) {
      lease.verify();
      Await.until("only its claim is left", () -> db.count("holdfast.claims") == 1);
    }
  }

  /** A plan that compared each name with every other would outlast the request's timeout. */
  @Test
  void manyNamesAreListedAlthoughThePlannerExpectsOne() throws Exception {
    LockClient locks = db.client();
    db.run(
        """
        INSERT INTO holdfast.claims
        SELECT i, 'holdfast', i, int4send(i), 1, 1, '', now(), now() + '1 hour', i
        FROM generate_series(1, 30000) AS i
        """);
    assertEquals(29_999, locks.list("", 29_999).size());
  }

  private void add(String name, String id, int count, int limit, boolean granted)
      throws SQLException {
    db.run(
        """
        INSERT INTO holdfast.claims
        SELECT '%1$s%2$s-' || i, 'holdfast', '%1$s', sha256('holdfast/%1$s'), last + i, %4$d, '', now(),
          now() + '1 hour', CASE WHEN %5$b THEN i END
        FROM generate_series(1, %3$d) AS i,
          (SELECT coalesce(max(place), 0) AS last FROM holdfast.claims WHERE name = '%1$s') AS queue
        """
            .formatted(name, id, count, limit, granted));
  }

  private static String place(String name, String id, int limit) {
    return "CALL holdfast.place(9999, 'holdfast', '%1$s', '%1$s%2$s', %3$d, '', '', 999999, true)"
        .formatted(name, id, limit);
  }

  private static String remove(String name, String id) {
    return "CALL holdfast.remove(9999, 'holdfast', '%1$s', '%1$s%2$s', false)".formatted(name, id);
  }

  private long rowsRead(String request) throws SQLException {
    long before = rowsReadSoFar();
    db.run(request);
    return rowsReadSoFar() - before;
  }

  private long rowsReadSoFar() throws SQLException {
    db.run("SELECT pg_stat_force_next_flush()");
    return Long.parseLong(
        db.run(
            "SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_user_tables WHERE relname = 'claims'"));
  }
}
