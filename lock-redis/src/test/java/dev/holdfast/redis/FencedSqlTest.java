package dev.holdfast.redis;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.holdfast.Lease;
import dev.holdfast.LockClient;
import dev.holdfast.LockLostException;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.Statement;
import org.junit.jupiter.api.Test;

class FencedSqlTest {
  @Test
  void theDocumentedSqlRefusesAnEarlierHolderAndRollsALostOneBack() throws Exception {
    try (LockClient locks = LockClient.connect("memory:");
        Connection db = DriverManager.getConnection("jdbc:h2:mem:");
        Statement sql = db.createStatement()) {
      sql.execute(
          "CREATE TABLE stock (id INT PRIMARY KEY, tickets INT NOT NULL, token BIGINT NOT NULL DEFAULT 0)");
      sql.execute("INSERT INTO stock (id, tickets) VALUES (1, 10)");
      Lease earlier = locks.lock("stock").acquire();
      locks.forceRelease("stock", locks.inspect("stock").get(0).id());
      assertThrows(LockLostException.class, () -> FencingSamples.sellOne(earlier, db));
      try (Lease later = locks.lock("stock").acquire()) {
        FencingSamples.sellOne(later, db);
        FencingSamples.sellOne(later, db);
      }
      String refusal =
          assertThrows(LockLostException.class, () -> FencingSamples.sellOne(earlier, db))
              .getMessage();
      assertEquals("A later holder has used the stock", refusal);
      try (ResultSet row = sql.executeQuery("SELECT tickets FROM stock")) {
        assertTrue(row.next());
        assertEquals(8, row.getInt(1));
      }
    }
  }
}
