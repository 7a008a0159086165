package dev.holdfast.postgresql;

import static dev.holdfast.tck.Await.PATIENCE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.holdfast.Lease;
import dev.holdfast.LockClient;
import dev.holdfast.tck.server.PostgresServer;
import java.sql.Connection;
import java.sql.SQLException;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Work is counted in pages, which a busy machine does not change. */
@Tag("long")
class BloatTest {
  private static final int NAMES = Integer.getInteger("holdfast.names", 3_000);
  private static final int ACQUISITIONS = Integer.getInteger("holdfast.acquisitions", 3_000);

  @AutoClose
  private static final PostgresServer SERVER =
      Database.quickServer().setting("autovacuum", "off").start();

  @AutoClose private final Database db = new Database(SERVER);
  private final LockClient locks = db.client();

  @Test
  void namesInTurnLeaveNoRowAndSlowNoLock() throws Exception {
    long before = pagesForOneLock("a");
    lockInTurn(NAMES, "'order-' || i");
    assertEquals(0, db.count("holdfast.claims"));
    long after = pagesForOneLock("a");
    System.out.printf("Pages for a lock: %d, and %d after %d names%n", before, after, NAMES);
    assertTrue(after < 3 * before, after + " pages, from " + before);
  }

  @Test
  void anOldSnapshotCostsNoLeaseAndOnlySlowsTheNameInUse() throws Exception {
    Connection old = db.begin();
    old.setTransactionIsolation(Connection.TRANSACTION_REPEATABLE_READ);
    Sql.run(old, "SELECT 1");
    long before = pagesForOneLock("hot");
    try (Lease bystander = locks.lock("bystander").acquire(PATIENCE)) {
      lockInTurn(ACQUISITIONS, "'hot'");
      bystander.verify();
    }
    long hot = pagesForOneLock("hot");
    assertTrue(pagesForOneLock("cold") < 3 * before);
    old.commit();
    db.run("VACUUM holdfast.claims");
    long vacuumed = pagesForOneLock("hot");
    System.out.printf(
        "Pages for a lock: %d, then %d after %d under an old snapshot, and %d after a vacuum%n",
        before, hot, ACQUISITIONS, vacuumed);
    assertTrue(vacuumed < 3 * before, vacuumed + " pages, from " + before);
  }

  /** Makes a client's requests from inside the server, which is far quicker. */
  private void lockInTurn(int times, String nameOfI) throws SQLException {
    db.run(
        """
        DO $$ DECLARE answer bigint; was_live boolean; BEGIN
          FOR i IN 1..%1$d LOOP
            CALL holdfast.place(99999, 'holdfast', %2$s, 'c-' || i, 1, '', '', 999999, false, false, answer);
            CALL holdfast.remove(99999, 'holdfast', %2$s, 'c-' || i, false, was_live);
            ASSERT answer > 0 AND was_live;
          END LOOP;
        END $$
        """
            .formatted(times, nameOfI));
  }

  /** Takes the least of a few, since the first also marks dead index entries. */
  private long pagesForOneLock(String name) throws SQLException {
    long least = Long.MAX_VALUE;
    for (int i = 0; i < 3; i++) {
      long before = pagesRead();
      db.run(
          "CALL holdfast.place(9999, 'holdfast', '%s', 'x%d', 1, '', '', 9999, false)"
              .formatted(name, i));
      db.run("CALL holdfast.remove(9999, 'holdfast', '%s', 'x%d', false)".formatted(name, i));
      least = Math.min(least, pagesRead() - before);
    }
    return least;
  }

  /** Other sessions report when they like, which can only raise a sample. */
  private long pagesRead() throws SQLException {
    db.run("SELECT pg_stat_force_next_flush()");
    return Long.parseLong(
        db.run(
            "SELECT heap_blks_hit + heap_blks_read + idx_blks_hit + idx_blks_read"
                + " FROM pg_statio_user_tables WHERE relname = 'claims'"));
  }
}
