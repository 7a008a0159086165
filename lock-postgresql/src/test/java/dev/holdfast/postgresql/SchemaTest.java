package dev.holdfast.postgresql;

import static dev.holdfast.tck.Await.PATIENCE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.holdfast.BackendUnavailableException;
import dev.holdfast.Job;
import dev.holdfast.Lease;
import dev.holdfast.LockClient;
import dev.holdfast.LockConfigurationException;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.ClaimState.Status;
import dev.holdfast.spi.ClaimStore;
import dev.holdfast.tck.Await;
import dev.holdfast.tck.ManualContext;
import dev.holdfast.tck.server.PostgresServer;
import java.sql.Connection;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CyclicBarrier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The stored format: creating it, the rights to it, races on it and cleaning it. */
@Timeout(120)
class SchemaTest {
  @AutoClose private static final PostgresServer SERVER = Database.quickServer().start();
  @AutoClose private final Database db = new Database(SERVER);

  @Test
  void manyClientsStartAtOnceAndALaterOneRunsNoDdl() throws Exception {
    db.run("ALTER DATABASE " + db.name + " SET default_transaction_isolation = 'serializable'");
    CyclicBarrier start = new CyclicBarrier(20);
    List<CompletableFuture<LockClient>> clients =
        Stream.generate(
                () ->
                    Database.inBackground(
                        () -> {
                          start.await();
                          return db.client();
                        }))
            .limit(start.getParties())
            .toList();
    clients.forEach(CompletableFuture::join);

    PostgresBackend.fence(db.begin(), clients.get(0).get().lock("a").acquire(PATIENCE));
    db.run(
        """
        CREATE FUNCTION refuse() RETURNS event_trigger LANGUAGE plpgsql AS 'BEGIN RAISE ''DDL''; END';
        CREATE EVENT TRIGGER no_ddl ON ddl_command_start EXECUTE FUNCTION refuse()
        """);
    db.client().lock("b").tryAcquire().orElseThrow().close();
  }

  @Test
  void aRoleThatCannotCreateIsToldOfTheFileAndWorksAfterIt() throws Exception {
    String role = db.newRole();
    assertRefused(db.urlFor(role), "claims-1.sql");
    db.run(Sql.script());
    assertRefused(db.urlFor(role), "permission denied for schema holdfast");
    db.run(Sql.grantsTo(role));
    db.client(db.urlFor(role)).lock("a").tryAcquire().orElseThrow().close();
    Job job = db.client(db.urlFor(role)).job("a");
    assertEquals(Job.Result.RAN, job.runOnce(Instant.EPOCH, PATIENCE, lease -> {}));
    assertTrue(job.reset());
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "SELECT ON holdfast.claims",
        "INSERT ON holdfast.claims",
        "UPDATE ON holdfast.claims",
        "DELETE ON holdfast.claims",
        "INSERT ON holdfast.numbering",
        "UPDATE ON holdfast.numbering",
        "SELECT ON holdfast.grant_numbers",
        "UPDATE ON holdfast.grant_numbers"
      })
  void connectNamesAMissingRightEvenIfOnlyARestartWouldNeedIt(String right) throws Exception {
    String role = db.newRole();
    db.client();
    db.run(Sql.grantsTo(role) + "GRANT USAGE ON holdfast.grant_numbers TO " + role);
    db.run("REVOKE " + right + " FROM " + role);
    assertRefused(db.urlFor(role), "permission denied");
  }

  @Test
  void anEmptySchemaOfItsOwnIsEnough() throws Exception {
    String role = db.newRole();
    db.run("CREATE SCHEMA holdfast AUTHORIZATION " + role);
    db.client(db.urlFor(role)).lock("a").tryAcquire().orElseThrow().close();
  }

  @Test
  void aLaterFormatIsUsedOnlyIfItSaysSo() throws Exception {
    db.client();
    db.run(
        "UPDATE holdfast.formats SET version = 2; INSERT INTO holdfast.formats VALUES ('x', 9, 9)");
    db.client();
    db.run("UPDATE holdfast.formats SET oldest_client = 2");
    assertRefused(db.url(), "format 2");
  }

  @Test
  void aDroppedSchemaComesBackWithHigherTokensAndADroppedTableIsAnError() throws Exception {
    LockClient client = db.client();
    long before = client.lock("a").call(PATIENCE, Lease::token);
    db.run("DROP SCHEMA holdfast CASCADE");
    assertTrue(client.lock("a").call(PATIENCE, Lease::token) > before);
    db.run("DROP TABLE holdfast.claims CASCADE");
    assertRefused(db.url(), "holdfast.claims");
  }

  @Test
  void tokensRiseForALivingClientAfterASchemaIsCreatedAnewOrSetBack() throws Exception {
    LockClient client = db.client();
    long before = client.lock("a").call(PATIENCE, Lease::token);
    for (String reset :
        List.of(
            "DROP SCHEMA holdfast CASCADE;" + Sql.script(),
            "TRUNCATE holdfast.numbering; ALTER SEQUENCE holdfast.grant_numbers RESTART")) {
      db.run(reset);
      try (Lease lease = client.lock("a").tryAcquire().orElseThrow()) {
        assertTrue(lease.token() > before);
        before = lease.token();
      }
    }
  }

  @Test
  void aMissingDatabaseIsARefusalAndAFullServerAnOutage() throws Exception {
    assertRefused(db.url().replace(db.name, "absent"), "absent");
    String role = db.newRole();
    db.run("ALTER ROLE " + role + " CONNECTION LIMIT 0");
    Exception full =
        assertThrows(BackendUnavailableException.class, () -> db.client(db.urlFor(role)));
    assertTrue(full.getMessage().contains("max_connections"), full.getMessage());
  }

  @Test
  void statusWarnsThatFsyncIsOff() {
    List<String> warnings = db.client().status().warnings();
    assertEquals(1, warnings.size(), warnings.toString());
    assertTrue(warnings.get(0).startsWith("fsync is off"));
  }

  @Test
  void aDeadClaimThatIsBeingSweptMakesNoLockBusy() throws Exception {
    LockClient locks = db.client();
    db.store(new ManualContext("holdfast")).place(new Claim("a", "dead-1", 1), false);
    Connection sweep = db.begin();
    db.run("UPDATE holdfast.claims SET expires_at = since");
    Sql.run(sweep, "DELETE FROM holdfast.claims");
    CompletableFuture<Boolean> granted =
        Database.inBackground(() -> locks.lock("a").tryAcquire().isPresent());
    Await.until(
        "it meets the row", () -> granted.isDone() || db.count("pg_locks WHERE NOT granted") > 0);
    sweep.commit();
    assertTrue(granted.get());
  }

  @Test
  void eachOfAThousandNewNamesHasOneWinner() {
    CyclicBarrier together = new CyclicBarrier(2);
    List<CompletableFuture<boolean[]>> racers =
        Stream.of(db.client(), db.client())
            .map(
                client ->
                    Database.inBackground(
                        () -> {
                          boolean[] won = new boolean[1_000];
                          for (int i = 0; i < won.length; i++) {
                            together.await();
                            won[i] = client.lock("n" + i).tryAcquire().isPresent();
                          }
                          return won;
                        }))
            .toList();
    for (int i = 0; i < 1_000; i++) {
      assertTrue(racers.get(0).join()[i] ^ racers.get(1).join()[i], "name " + i);
    }
  }

  @Test
  void fiveClientsSweepWhileTheyRenewAndSkipALockedRow() throws Exception {
    List<Runnable> renewals =
        IntStream.range(0, 5)
            .<Runnable>mapToObj(
                i -> {
                  ManualContext context = new ManualContext("live");
                  ClaimStore store = db.store(context);
                  Claim claim = context.claim("n" + i, 1);
                  store.place(claim, false);
                  return () -> assertEquals(Status.GRANTED, store.verify(claim).status());
                })
            .toList();
    db.run(
        """
        INSERT INTO holdfast.claims SELECT 'dead-' || i, 'dead', i, int4send(i), 1, 1, '', now(), now()
        FROM generate_series(1, 10000) AS i
        """);
    Connection stuck = db.begin();
    Sql.run(stuck, "SELECT id FROM holdfast.claims WHERE id = 'dead-1' FOR UPDATE");
    while (db.count("holdfast.claims") > 6) {
      renewals.forEach(Runnable::run);
    }
    assertEquals(5, db.count("holdfast.claims WHERE namespace = 'live'"));
  }

  private void assertRefused(String url, String words) {
    Exception refusal = assertThrows(LockConfigurationException.class, () -> db.client(url));
    assertTrue(refusal.getMessage().contains(words), refusal.getMessage());
  }
}
