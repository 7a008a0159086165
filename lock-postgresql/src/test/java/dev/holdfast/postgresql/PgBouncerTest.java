package dev.holdfast.postgresql;

import static dev.holdfast.tck.Await.PATIENCE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.holdfast.BackendUnavailableException;
import dev.holdfast.Lease;
import dev.holdfast.LockClient;
import dev.holdfast.LockConfigurationException;
import dev.holdfast.tck.server.PostgresServer;
import java.sql.Connection;
import java.sql.DriverManager;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Timeout(120)
class PgBouncerTest {
  @AutoClose private static final PostgresServer SERVER = Database.quickServer().start();
  @AutoClose private final Database db = new Database(SERVER);

  @ParameterizedTest
  @CsvSource({"transaction, 1, true", "transaction, 20, true", "session, 20, false"})
  void statusSaysWhetherWaitersPollAndTheyGetTheLock(String mode, int poolSize, boolean polls)
      throws Exception {
    String url = db.own(new PgBouncer(SERVER, db.name, mode, poolSize).start()).url();
    LockClient one = db.client(url);
    LockClient other = db.client(url);
    assertEquals(polls, other.status().warnings().toString().contains("waiters poll"));
    // More often than the driver runs a statement before it would name it.
    for (int i = 0; i < 8; i++) {
      Lease lease = one.lock("a").acquire(PATIENCE);
      CompletableFuture<Lease> waiter = other.lock("a").acquireAsync(PATIENCE);
      db.awaitRows(2, "holdfast.claims");
      lease.close();
      waiter.get().close();
    }
  }

  @Test
  void locksLeaveNoSettingOnASessionThatOthersShare() throws Exception {
    PgBouncer bouncer = db.own(new PgBouncer(SERVER, db.name, "transaction", 1));
    bouncer.start();
    Connection application =
        db.own(
            DriverManager.getConnection(
                "jdbc:postgresql://" + bouncer.address() + "/app", "postgres", "secret"));
    String before = Sql.run(application, Sql.SESSION_STATE);
    // Even if the user is mistaken.
    db.client(bouncer.url() + "&direct=true").lock("a").tryAcquire().orElseThrow().close();
    assertEquals(before, Sql.run(application, Sql.SESSION_STATE));
  }

  @Test
  void aTransactionIsFencedThroughIt() throws Exception {
    PgBouncer bouncer = db.own(new PgBouncer(SERVER, db.name, "transaction", 20));
    LockClient locks = db.client(bouncer.start().url());
    Connection transaction =
        db.own(
            DriverManager.getConnection(
                "jdbc:postgresql://" + bouncer.address() + "/app", "postgres", "secret"));
    transaction.setAutoCommit(false);
    try (Lease lease = locks.lock("a").acquire(PATIENCE)) {
      PostgresBackend.fence(transaction, lease);
    }
    assertTrue(locks.lock("a").tryAcquire().isEmpty());
    transaction.commit();
    locks.lock("a").tryAcquire().orElseThrow().close();
  }

  @Test
  void aStatementTimeoutIsNotLiftedOnConnectionsThatOthersShare() throws Exception {
    db.client();
    db.slowDownGrants();
    db.run("ALTER DATABASE " + db.name + " SET statement_timeout = 800");
    LockClient locks =
        db.client(db.own(new PgBouncer(SERVER, db.name, "transaction", 1).start()).url());
    assertTrue(locks.status().warnings().toString().contains("statement_timeout is 800 ms"));
    assertThrows(BackendUnavailableException.class, () -> locks.lock("slow").tryAcquire());
  }

  @Test
  void itsRefusalsAreNoOutage() {
    String url = db.own(new PgBouncer(SERVER, db.name, "transaction", 1).start()).url();
    assertThrows(LockConfigurationException.class, () -> db.client(url.replace("secret", "wrong")));
    assertThrows(LockConfigurationException.class, () -> db.client(url.replace("/app", "/absent")));
  }
}
