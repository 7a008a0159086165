package dev.holdfast.postgresql;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.holdfast.BackendUnavailableException;
import dev.holdfast.LockClient;
import dev.holdfast.tck.Relay;
import dev.holdfast.tck.server.PostgresServer;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Which sessions a client changes for good, and that they then stay as it has set them. */
@Timeout(120)
class DedicatedSessionTest {
  @AutoClose private static final PostgresServer SERVER = Database.quickServer().start();
  @AutoClose private final Database db = new Database(SERVER);

  /** A relay passes the server's process id on, as some poolers do. */
  @ParameterizedTest
  @CsvSource({"false, '', t", "false, &direct=false, f", "true, '', f", "true, &direct=true, t"})
  void onlyASessionThatIsKnownToBeTheClientsOwnIsDedicated(
      boolean relayed, String option, String dedicated) throws Exception {
    db.run(Sql.script());
    db.run("ALTER TABLE holdfast.claims ADD dedicated boolean DEFAULT holdfast.is_dedicated()");
    String url = relayed ? db.own(new Relay()).route(db.url()) : db.url();
    assertTrue(db.client(url + option).lock("a").tryAcquire().isPresent());
    assertEquals(dedicated, db.run("SELECT dedicated FROM holdfast.claims"));
  }

  @Test
  void aStatementTimeoutIsNotLiftedWhereTheUserSaysThatAPoolerStandsBetween() throws Exception {
    db.client();
    db.slowDownGrants();
    db.run("ALTER DATABASE " + db.name + " SET statement_timeout = 800");
    LockClient locks = db.client(db.url() + "&direct=false");
    assertThrows(BackendUnavailableException.class, () -> locks.lock("slow").tryAcquire());
  }

  @Test
  void aReloadOfTheServersSettingsDoesNotReachAClientsOwnConnections() throws Exception {
    try (PostgresServer server = Database.quickServer().start();
        Database own = new Database(server)) {
      LockClient locks = own.client();
      own.slowDownGrants();
      // Servers before 17 lack the setting.
      if (own.count("pg_settings WHERE name = 'transaction_timeout'") == 1) {
        own.run("SET transaction_timeout = 0");
        own.run("ALTER SYSTEM SET transaction_timeout = 700");
      }
      own.run("SET default_transaction_read_only = off");
      own.run("ALTER SYSTEM SET default_transaction_read_only = on");
      own.run("SELECT pg_reload_conf()");
      own.awaitRows(
          1, "pg_settings WHERE name = 'default_transaction_read_only' AND reset_val = 'on'");
      locks.lock("slow").tryAcquire().orElseThrow().close();
    }
  }
}
