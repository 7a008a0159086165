package dev.holdfast.postgresql;

import static dev.holdfast.tck.Await.PATIENCE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.zaxxer.hikari.HikariDataSource;
import dev.holdfast.BackendUnavailableException;
import dev.holdfast.Lease;
import dev.holdfast.LockClient;
import dev.holdfast.LockConfigurationException;
import dev.holdfast.tck.Await;
import dev.holdfast.tck.server.PostgresServer;
import java.sql.Connection;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import javax.sql.DataSource;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;
import org.springframework.jdbc.datasource.TransactionAwareDataSourceProxy;
import org.springframework.transaction.support.TransactionTemplate;

/** Locks on the application's own pool, whatever it has set and however it is wrapped. */
@Timeout(120)
class DataSourceTest {
  @AutoClose private static final PostgresServer SERVER = Database.quickServer().start();
  @AutoClose private final Database db = new Database(SERVER);

  @Test
  void lockingJoinsNeitherTheCallersTransactionNorItsClock() throws Exception {
    db.run("CREATE TABLE orders (id int)");
    HikariDataSource pool = db.pool(config -> {});
    LockClient locks = db.client(new TransactionAwareDataSourceProxy(pool));
    JdbcTemplate sql = new JdbcTemplate(pool);
    String before =
        new TransactionTemplate(new DataSourceTransactionManager(pool))
            .execute(
                transaction -> {
                  sql.update("INSERT INTO orders VALUES (1)");
                  String now = sql.queryForObject("SELECT clock_timestamp()::text", String.class);
                  assertTrue(locks.lock("a").tryAcquire().isPresent());
                  transaction.setRollbackOnly();
                  return now;
                });
    assertEquals(0, db.count("orders"));
    assertEquals(
        1, db.count("holdfast.claims WHERE expires_at >= '" + before + "'::timestamptz + '30s'"));
  }

  @Test
  void aConnectionThatIsInATransactionIsRefusedAndLeftAlone() throws Exception {
    db.run("CREATE TABLE orders (id int)");
    Connection shared = db.begin();
    Sql.run(shared, "INSERT INTO orders VALUES (1)");
    assertThrows(
        LockConfigurationException.class,
        () -> db.client(new SingleConnectionDataSource(shared, true)));
    assertEquals(0, db.count("orders"));
    shared.commit();
    assertEquals(1, db.count("orders"));
  }

  @Test
  void noDefaultOfThePoolOrTheDatabaseMatters() throws Exception {
    db.run(
        """
        CREATE FUNCTION public.clock_timestamp() RETURNS timestamptz RETURN 'epoch'::timestamptz;
        ALTER DATABASE %1$s SET search_path = public, pg_catalog;
        ALTER DATABASE %1$s SET default_transaction_read_only = on;
        ALTER DATABASE %1$s SET lock_timeout = '1ms';
        ALTER DATABASE %1$s SET standard_conforming_strings = off
        """
            .formatted(db.name));
    HikariDataSource pool =
        db.pool(
            config -> {
              config.setAutoCommit(false);
              config.setReadOnly(true);
              config.setSchema("public");
              config.setTransactionIsolation("TRANSACTION_SERIALIZABLE");
              config.addDataSourceProperty("autosave", "always");
              config.addDataSourceProperty("stringtype", "unspecified");
            });
    LockClient one = db.client(pool);
    LockClient other = db.client(db.url());
    Lease lease = one.lock("a").tryAcquire().orElseThrow();
    assertTrue(other.lock("a").tryAcquire().isEmpty());
    assertTrue(db.client(pool).lock("a").tryAcquire().isEmpty());
    assertEquals(1, other.list("", 10).size());
    assertEquals(1, db.count("holdfast.claims WHERE expires_at > now()"));
    lease.close();
    other.lock("a").tryAcquire().orElseThrow().close();
  }

  @Test
  void aSlowRequestOutlastsTheSessionsTimeoutsAndLeavesThemSet() throws Exception {
    db.client();
    db.slowDownGrants();
    HikariDataSource pool =
        db.pool(
            config -> {
              config.setMaximumPoolSize(1);
              config.setConnectionInitSql("SET statement_timeout = 500");
            });
    try (LockClient locks = db.client(pool)) {
      locks.lock("slow").tryAcquire().orElseThrow().close();
    }
    assertEquals("500ms", Sql.run(db.own(pool.getConnection()), "SHOW statement_timeout"));

    // Servers before 17 lack the second.
    db.run(
        """
        DO $$ BEGIN
          ALTER DATABASE %1$s SET statement_timeout = 500;
          IF current_setting('transaction_timeout', true) IS NOT NULL THEN
            ALTER DATABASE %1$s SET transaction_timeout = 700;
          END IF;
        END $$
        """
            .formatted(db.name));
    db.client().lock("slow").tryAcquire().orElseThrow().close();
  }

  @Test
  void connectionsGoBackAsTheyCame() throws Exception {
    HikariDataSource pool = db.pool(config -> config.setAutoCommit(false));
    Lease lease = db.client().lock("a").acquire(PATIENCE);
    DataSource dataSource = pool;
    LockClient locks = LockClient.builder().backend(PostgresBackend.of(dataSource)).connect();
    CompletableFuture<Lease> waiter = locks.lock("a").acquireAsync(PATIENCE);
    db.awaitRows(1, "pg_stat_activity WHERE datname = current_database() AND query ~ '^LISTEN'");
    lease.close();
    waiter.get().close();
    locks.close();
    Await.until("all are back", () -> pool.getHikariPoolMXBean().getActiveConnections() == 0);

    String fresh = Sql.run(db.begin(), Sql.SESSION_STATE);
    for (int i = 0; i < pool.getMaximumPoolSize(); i++) {
      Connection connection = db.own(pool.getConnection());
      assertFalse(connection.getAutoCommit());
      assertEquals(0, connection.getNetworkTimeout());
      assertEquals(fresh, Sql.run(connection, Sql.SESSION_STATE));
    }
  }

  @Test
  void anExhaustedPoolCostsNoLeaseAndAnIdleClientKeepsNothing() throws Exception {
    HikariDataSource pool = db.pool(config -> config.setMaximumPoolSize(2));
    LockClient locks = db.client(pool);
    Lease lease = locks.lock("a").acquire(PATIENCE);
    Connection transaction = db.own(pool.getConnection());
    CompletableFuture<Connection> starved = Database.inBackground(pool::getConnection);
    Await.until("it waits", () -> pool.getHikariPoolMXBean().getThreadsAwaitingConnection() > 0);

    lease.verify();
    locks.lock("b").tryAcquire().orElseThrow().close();
    transaction.setAutoCommit(false);
    PostgresBackend.fence(transaction, lease);
    transaction.commit();
    assertFalse(starved.isDone());
    lease.close();
    starved.get().close();
  }

  @Test
  void aPoolThatHasNoConnectionToGiveIsNamedAsTheCause() throws Exception {
    HikariDataSource pool = db.pool(config -> config.setMaximumPoolSize(1));
    db.own(pool.getConnection());
    LockClient locks =
        db.own(
            LockClient.builder()
                .backend(PostgresBackend.of(pool))
                .timeout(Duration.ofMillis(200))
                .build());

    var failure = assertThrows(BackendUnavailableException.class, locks.lock("a")::tryAcquire);
    assertTrue(failure.getMessage().contains("pool may be exhausted"), failure.getMessage());
  }

  @Test
  void aConnectionThatTheServerClosedWhileIdleFailsNoRequest() throws Exception {
    LockClient locks = db.client();
    db.run(
        "SELECT pg_terminate_backend(pid, 20000) FROM pg_stat_activity WHERE application_name = 'holdfast'");
    locks.lock("a").tryAcquire().orElseThrow().close();
  }
}
