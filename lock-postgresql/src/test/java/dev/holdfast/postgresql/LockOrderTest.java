package dev.holdfast.postgresql;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.holdfast.spi.Claim;
import dev.holdfast.spi.ClaimState;
import dev.holdfast.spi.ClaimState.Status;
import dev.holdfast.spi.ClaimStore;
import dev.holdfast.tck.ManualContext;
import dev.holdfast.tck.server.PostgresServer;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** A request that waits for a claim's row holds no row that comes later, so none can deadlock. */
@Timeout(120)
class LockOrderTest {
  @AutoClose private static final PostgresServer SERVER = Database.quickServer().start();
  @AutoClose private final Database db = new Database(SERVER);
  private final ClaimStore store = db.store(new ManualContext("n"));

  @Test
  void aCheckLetsGoOfTheEndedClaimBeforeItWaitsForItsOwn() throws Exception {
    place("name", "z", 1);
    Claim waiter = place("name", "a", 1);
    db.run("UPDATE holdfast.claims SET expires_at = since WHERE id = 'z'");
    assertGrantedAfterWaitingForA(
        () -> store.check(List.of(waiter)).get(0), "holdfast.claims WHERE id = 'z'");
  }

  @Test
  void aCheckHasAllItsClaimsBeforeItRaisesTheNumbering() throws Exception {
    List<Claim> claims = List.of(place("one", "0", 1), place("other", "a", 1));
    db.run("UPDATE holdfast.claims SET grant_number = NULL");
    db.run("UPDATE holdfast.numbering SET server_start = NULL");
    // A session that has drawn a number does not look at the numbering again.
    ClaimStore afterRestart = db.store(new ManualContext("n"));
    assertGrantedAfterWaitingForA(() -> afterRestart.check(claims).get(1), "holdfast.numbering");
    assertEquals(1, db.count("holdfast.numbering WHERE server_start IS NOT NULL"));
  }

  @Test
  void anAttemptWaitsForEndedClaimsInTheOrderOfTheirIds() throws Exception {
    place("name", "z", 2);
    place("name", "a", 2);
    place("name", "y", 2);
    db.run("UPDATE holdfast.claims SET expires_at = since");
    assertGrantedAfterWaitingForA(
        () -> store.place(new Claim("name", "new", 1), false), "holdfast.claims WHERE id > 'a'");
  }

  @Test
  void aReleaseThatFindsNoSuccessorLetsGoOfItsClaimBeforeItWaitsForTheQueue() throws Exception {
    Claim first = place("name", "a", 1);
    Claim holder = place("name", "client-2", 1);
    store.remove(first);
    Connection arrival = db.begin();
    Sql.lockQueue(arrival, "n", "name");
    CompletableFuture<Boolean> release = Database.inBackground(() -> store.remove(holder));
    db.awaitRows(1, "pg_locks WHERE NOT granted");
    lock(arrival, "holdfast.claims");
    arrival.commit();
    assertTrue(release.get());
  }

  private Claim place(String name, String id, int limit) {
    Claim claim = new Claim(name, id, limit);
    store.place(claim, true);
    return claim;
  }

  /** Another request has the claim "a", and goes on to rows that it must find free. */
  private void assertGrantedAfterWaitingForA(Callable<ClaimState> request, String laterRows)
      throws Exception {
    Connection other = db.begin();
    lock(other, "holdfast.claims WHERE id = 'a'");
    CompletableFuture<ClaimState> answer = Database.inBackground(request);
    db.awaitRows(1, "pg_locks WHERE NOT granted");
    lock(other, laterRows);
    other.commit();
    assertEquals(Status.GRANTED, answer.get().status());
  }

  private static void lock(Connection transaction, String rows) throws SQLException {
    Sql.run(transaction, "SELECT 1 FROM " + rows + " FOR UPDATE NOWAIT");
  }
}
