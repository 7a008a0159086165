package dev.holdfast.tck;

import static dev.holdfast.tck.Await.PATIENCE;
import static dev.holdfast.tck.Expect.assertFree;
import static dev.holdfast.tck.Expect.assertTaken;
import static dev.holdfast.tck.Expect.hold;
import static dev.holdfast.tck.Expect.holdWithin;
import static dev.holdfast.tck.Expect.lossOf;
import static dev.holdfast.tck.Expect.resultOf;
import static dev.holdfast.tck.Expect.throughout;
import static dev.holdfast.tck.Need.TCP;
import static dev.holdfast.tck.Pace.WAITS;
import static dev.holdfast.tck.Stage.NAME;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.holdfast.DistributedLock;
import dev.holdfast.Lease;
import dev.holdfast.LockClient;
import dev.holdfast.LockLostException;
import dev.holdfast.LossCause;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Rule L9. */
final class HoldLimitChecks {
  private static final Duration HOLD = Duration.ofMillis(500);
  private static final Duration AGES = Duration.ofHours(1);

  private HoldLimitChecks() {}

  @Proves(value = Rule.L9, pace = WAITS)
  static void maxHoldEndsAHungLeaseBeforeItFreesTheLock(Stage stage) throws Exception {
    DistributedLock rival = stage.lock();
    DistributedLock lock = stage.lock().withMaxHold(HOLD);
    long start = System.nanoTime();
    Lease hung = hold(lock);
    hold(rival);
    assertFalse(hung.isValid(), "the hung lease is valid while its rival holds");
    assertTrue(System.nanoTime() - start >= HOLD.toNanos(), "the lease ended early");
    assertEquals(LossCause.MAX_HOLD, resultOf(lossOf(hung)));
    assertThrows(LockLostException.class, hung::close);
  }

  @Proves(value = Rule.L9, pace = WAITS)
  static void maxHoldBelongsToOneLeaseAndIsNotHandedOn(Stage stage) throws Exception {
    DistributedLock lock = stage.lock(builder -> builder.turn(Duration.ofMinutes(1)));
    Lease limited = hold(lock.withMaxHold(Expect.ALLOWANCE));
    CompletableFuture<Lease> waiter = lock.acquireAsync(PATIENCE);
    limited.close();
    Lease unlimited = resultOf(waiter);
    throughout(Expect.ALLOWANCE, () -> assertTrue(unlimited.isValid(), "it inherited the limit"));
    unlimited.verify();
  }

  @Proves(value = Rule.L9, needs = TCP)
  static void maxHoldEndsALeaseDuringAnOutage(Stage stage) throws Exception {
    Relay relay = stage.relay();
    Lease lease = hold(stage.lockVia(relay).withMaxHold(HOLD));
    relay.partition();
    assertEquals(LossCause.MAX_HOLD, resultOf(lossOf(lease), HOLD));
    relay.heal();
    hold(stage.lock()).close();
  }

  @Proves(value = Rule.L9, pace = WAITS)
  static void minHoldKeepsEveryoneOutAfterClosingEvenPastTheTtl(Stage stage) throws Exception {
    DistributedLock rival = stage.lock();
    DistributedLock lock =
        stage.lock(stage.shortTtl(), builder -> builder.turn(Duration.ofMinutes(1)));
    Duration minHold = stage.longerThanTtl();
    long start = System.nanoTime();
    Lease lease = hold(lock.withMinHold(minHold));
    List<CompletableFuture<Long>> entries = new ArrayList<>();
    for (DistributedLock waiter : List.of(lock, rival)) {
      entries.add(
          waiter
              .acquireAsync(PATIENCE)
              .thenApply(
                  next -> {
                    long enteredAt = System.nanoTime();
                    next.close();
                    return enteredAt;
                  }));
    }
    lease.close();
    assertFalse(lease.isValid(), "a closed lease is valid");
    for (CompletableFuture<Long> entry : entries) {
      assertTrue(resultOf(entry) - start >= minHold.toNanos(), "a waiter got in early");
    }
  }

  @Proves(Rule.L9)
  static void minHoldEndsWithItsClient(Stage stage) throws Exception {
    DistributedLock rival = stage.lock();
    LockClient client = stage.client();
    hold(client.lock(NAME).withMinHold(AGES)).close();
    assertTaken(rival);
    client.close();
    assertFree(rival);
  }

  @Proves(value = Rule.L9, needs = TCP)
  static void minHoldEndsWhenItsClientIsCutOff(Stage stage) throws Exception {
    Relay relay = stage.relay();
    DistributedLock rival = stage.lock();
    hold(stage.lockVia(relay, stage.shortTtl()).withMinHold(AGES)).close();
    relay.partition();
    holdWithin(stage.expiry(), rival).close();
  }

  @Proves(Rule.L9)
  static void senselessLimitsAreRefusedAndHugeOnesWork(Stage stage) throws Exception {
    DistributedLock lock = stage.lock();
    assertThrows(IllegalArgumentException.class, () -> lock.withMaxHold(Duration.ZERO));
    assertThrows(IllegalArgumentException.class, () -> lock.withMaxHold(HOLD.negated()));
    assertThrows(IllegalArgumentException.class, () -> lock.withMinHold(HOLD.negated()));
    assertThrows(IllegalArgumentException.class, () -> lock.withMaxHold(HOLD).withMinHold(AGES));
    hold(lock.withMaxHold(Duration.ofSeconds(Long.MAX_VALUE))).verify();
  }
}
