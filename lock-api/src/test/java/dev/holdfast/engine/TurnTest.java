package dev.holdfast.engine;

import static dev.holdfast.engine.ScriptedStore.Kind.PLACE;
import static dev.holdfast.engine.ScriptedStore.Kind.REMOVE;
import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.holdfast.DistributedLock;
import dev.holdfast.Lease;
import dev.holdfast.LockConfigurationException;
import dev.holdfast.LockTimeoutException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** How a grant passes among the waiters of one client, and the tokens that they get. */
class TurnTest extends Scenario {

  @Test
  void aLockPassesLocallyUntilTheTurnEndsAndThenARivalGetsIt() {
    run(
        () -> {
          Client client = new Client();
          Lease first = client.hold("a");
          CompletableFuture<Lease> second = client.await("a");
          CompletableFuture<Lease> third = client.await("a");
          CompletableFuture<Lease> rival = new Client().await("a");
          pass(4);
          first.close();
          pass(1);
          assertFalse(first.isValid());
          assertEquals(first.token() + 1, result(second).token());
          assertEquals(0, client.store.count(REMOVE));

          result(second).close();
          pass(0);
          assertFalse(third.isDone());
          assertEquals(first.token() + 256, result(rival).token());
          result(rival).close();
          pass(0);
          assertEquals(first.token() + 512, result(third).token());
        });
  }

  @Test
  void aGrantServes256LeasesAndTokensRiseByOne() {
    run(
        () -> {
          tokenOffset = 1_000;
          Client client = new Client();
          Lease lease = client.hold("a");
          for (int index = 0; index <= 256; index++) {
            assertEquals(1_256 + index, lease.token());
            assertEquals(index < 256 ? 1 : 2, client.store.count(PLACE));
            CompletableFuture<Lease> next = client.await("a");
            lease.close();
            pass(0);
            lease = result(next);
          }
        });
  }

  @Test
  void eachGrantStartsANewTurn() {
    run(
        () -> {
          Client client = new Client();
          Lease first = client.hold("a");
          CompletableFuture<Lease> second = client.await("a");
          CompletableFuture<Lease> third = client.await("a");
          pass(100);
          first.close();
          pass(4);
          result(second).close();
          pass(0);
          assertEquals(List.of(512L, 513L), List.of(result(second).token(), result(third).token()));
        });
  }

  @Test
  void withNoTurnEachAcquisitionHasItsOwnClaim() {
    run(
        () -> {
          turn = Duration.ZERO;
          Client client = new Client();
          Lease first = client.hold("a");
          CompletableFuture<Lease> second = client.await("a");
          assertEquals(2, client.store.count(PLACE));
          first.close();
          pass(0);
          assertEquals(512, result(second).token());
        });
  }

  @Test
  void theLastTokenThatFitsIsIssuedAndNoneThatCouldOverflow() {
    run(
        () -> {
          tokenOffset = Long.MAX_VALUE - 511;
          Client client = new Client();
          Lease last = client.hold("a");
          assertEquals(Long.MAX_VALUE - 255, last.token());
          last.close();
          tokenOffset = Long.MAX_VALUE - 766;
          Client other = new Client();
          String message = failure(LockConfigurationException.class, other.await("a")).getMessage();
          assertTrue(message.contains("tokenOffset"), message);
          assertEquals(0, server.claimCount());
        });
  }

  @Test
  void aMinimumHoldKeepsOutLocalWaitersToo() {
    run(
        () -> {
          Client client = new Client();
          pass(7);
          Lease job = result(ask(client.locks.lock("a").withMinHold(Duration.ofMillis(100)), HOUR));
          CompletableFuture<Lease> next = client.await("a");
          job.close();
          assertFalse(job.isValid());
          assertEquals(Optional.empty(), client.locks.lock("a").tryAcquire());
          pass(99);
          assertFalse(next.isDone());
          pass(1);
          assertEquals(512, result(next).token());
        });
  }

  @Test
  void aMinimumHoldThatHasPassedChangesNothing() {
    run(
        () -> {
          Client client = new Client();
          Lease job = result(ask(client.locks.lock("a").withMinHold(Duration.ofMillis(100)), HOUR));
          pass(100);
          job.close();
          assertEquals(1, client.store.count(REMOVE));
        });
  }

  @Test
  void aGrantThatNobodyTakesKeepsNoMinimumHold() {
    run(
        () -> {
          Lease held = new Client().hold("b");
          Client client = new Client();
          DistributedLock both = client.locks.lockAll(List.of("a", "b")).withMinHold(HOUR);
          failure(LockTimeoutException.class, ask(both, Duration.ZERO));
          held.close();
          assertEquals(0, server.claimCount());
        });
  }

  @ParameterizedTest
  @CsvSource({"299, 1, true", "300, 1, false", "149, 2, true", "150, 2, false"})
  void aWaiterStaysAwakeOnlyWhileHandOffsAreQuick(long gapMicros, int place, boolean awake) {
    run(
        () -> {
          Client client = new Client();
          Lease first = client.hold("a");
          client.await("a");
          time.sleep(MICROSECONDS.toNanos(gapMicros), () -> 0);
          first.close();
          if (place == 2) {
            client.await("a");
          }
          var unused = inThread(client.locks.lock("a")::acquire);
          pass(10);
          assertEquals(awake ? 30 : 0, client.process.yields);
        });
  }

  /** A yield can give the core to a busy thread for its whole time slice, with the lock unused. */
  @ParameterizedTest
  @CsvSource({"1000, 5, true", "1001, 5, false", "1001, 110, true"})
  void afterASlowYieldWaitersParkForAWhile(long yieldMicros, long laterMillis, boolean awake) {
    run(
        () -> {
          Client client = new Client();
          client.process.yieldNanos = MICROSECONDS.toNanos(yieldMicros);
          waitBehindAQuickHandOff(client, "a");
          pass(laterMillis);
          assertEquals(1, client.process.yields);
          waitBehindAQuickHandOff(client, "b");
          pass(10);
          assertEquals(awake ? 2 : 1, client.process.yields);
        });
  }

  private void waitBehindAQuickHandOff(Client client, String name) throws Exception {
    Lease first = client.hold(name);
    client.await(name);
    first.close();
    var unused = inThread(client.locks.lock(name)::acquire);
  }

  @Test
  void theFirstLeaseOfAGrantSetsNoPace() {
    Turn turn = new Turn(Nanos.FOREVER, 0);
    assertTrue(turn.begin(1, 0));
    assertEquals(256, turn.nextToken(0));
    assertFalse(turn.soonReaches(1));
    assertEquals(257, turn.nextToken(1_000));
    assertTrue(turn.soonReaches(1));
  }

  @ParameterizedTest
  @CsvSource({"0, true", "300, false"})
  void aQuickHandOffWakesTheWaiterAfterNext(long gapMicros, boolean awake) {
    run(
        () -> {
          Client client = new Client();
          Lease first = client.hold("a");
          client.await("a");
          var unused = inThread(client.locks.lock("a")::acquire);
          time.sleep(MICROSECONDS.toNanos(gapMicros), () -> 0);
          first.close();
          pass(10);
          assertEquals(awake ? 30 : 0, client.process.yields);
        });
  }
}
