package dev.holdfast.tck;

import static dev.holdfast.tck.Await.PATIENCE;
import static dev.holdfast.tck.Expect.assertRising;
import static dev.holdfast.tck.Expect.hold;
import static dev.holdfast.tck.Expect.resultOf;
import static dev.holdfast.tck.Expect.throughout;
import static dev.holdfast.tck.Need.INSPECTION;
import static dev.holdfast.tck.Need.SHARING;
import static dev.holdfast.tck.Need.TCP;
import static dev.holdfast.tck.Pace.RESTARTS;
import static dev.holdfast.tck.Pace.WAITS;
import static dev.holdfast.tck.Stage.NAME;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.holdfast.DistributedLock;
import dev.holdfast.Lease;
import dev.holdfast.LockClient;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;

/** Rules F1 and F2. */
final class FencingChecks {
  private FencingChecks() {}

  @Proves(Rule.F1)
  static void tokensRiseUnderContention(Stage stage, Mutex mutex) throws Exception {
    List<Long> tokens = new CopyOnWriteArrayList<>();
    List<Expect.Action> workers = new ArrayList<>();
    for (int client = 0; client < 2; client++) {
      Mutex.Contender contender = mutex.ofNewClient(stage);
      Expect.Action worker =
          () -> {
            for (int i = 0; i < 5; i++) {
              Mutex.Held held = contender.take();
              tokens.add(held.lease().token());
              held.release().run();
            }
          };
      workers.addAll(List.of(worker, worker));
    }
    stage.together(workers);
    assertRising(tokens);
  }

  @Proves(Rule.F1)
  static void tokensRiseThroughMoreHandOffsThanOneGrantHas(Stage stage) throws Exception {
    DistributedLock lock = stage.lock(builder -> builder.turn(Duration.ofMinutes(1)));
    Lease first = hold(lock);
    List<CompletableFuture<Lease>> waiters =
        Stream.generate(() -> lock.acquireAsync(PATIENCE)).limit(300).toList();
    List<Long> tokens = new CopyOnWriteArrayList<>(List.of(first.token()));
    List<CompletableFuture<Void>> served = new ArrayList<>();
    for (CompletableFuture<Lease> waiter : waiters) {
      served.add(
          waiter.thenAccept(
              lease -> {
                tokens.add(lease.token());
                lease.close();
              }));
    }
    first.close();
    resultOf(CompletableFuture.allOf(served.toArray(CompletableFuture<?>[]::new)));
    tokens.add(hold(stage.lock()).token());
    assertRising(tokens);
  }

  @Proves(value = Rule.F1, needs = SHARING)
  static void sharedTokensLieBetweenExclusiveOnes(Stage stage) throws Exception {
    LockClient one = stage.client();
    LockClient other = stage.client();
    long before = tokenOfOneHold(one.lock(NAME));
    List<Lease> readers = List.of(hold(other.sharedLock(NAME)), hold(one.semaphore(NAME, 2)));
    CompletableFuture<Lease> writer = stage.enqueue(other.lock(NAME), 3);
    readers.forEach(Lease::close);
    for (Lease reader : readers) {
      assertRising(List.of(before, reader.token(), resultOf(writer).token()));
    }
  }

  @Proves(value = Rule.F1, pace = WAITS)
  static void tokenStaysTheSameThroughRenewalAndClosing(Stage stage) throws Exception {
    Lease lease = hold(stage.lock(stage.shortTtl()));
    long token = lease.token();
    throughout(stage.ttl().dividedBy(2), () -> assertEquals(token, lease.token()));
    lease.verify();
    lease.close();
    assertEquals(token, lease.token());
  }

  @Proves(value = Rule.F2, pace = WAITS)
  static void tokensRiseAcrossIdlePeriodsAndNewClients(Stage stage) throws Exception {
    List<Long> tokens = new ArrayList<>();
    for (Duration idle : List.of(Duration.ZERO, stage.longerThanTtl(), Duration.ZERO)) {
      try (LockClient client = stage.client(stage.shortTtl())) {
        tokens.add(tokenOfOneHold(client.lock(NAME)));
      }
      Thread.sleep(idle.toMillis());
    }
    assertRising(tokens);
  }

  @Proves(Rule.F2)
  static void tokensRiseAcrossADroppedClaim(Stage stage) throws Exception {
    Lease dropped = hold(stage.lock());
    stage.dropClaims(NAME);
    assertRising(List.of(dropped.token(), hold(stage.lock()).token()));
  }

  @Proves(value = Rule.F2, needs = INSPECTION)
  static void tokensRiseAcrossAForcedRelease(Stage stage) throws Exception {
    Lease evicted = hold(stage.lock());
    LockClient operator = stage.client();
    assertTrue(operator.forceRelease(NAME, operator.inspect(NAME).get(0).id()));
    assertRising(List.of(evicted.token(), hold(operator.lock(NAME)).token()));
  }

  @Proves(value = Rule.F2, needs = TCP)
  static void tokensRiseAcrossAnExpiry(Stage stage) throws Exception {
    Relay relay = stage.relay();
    Lease expired = hold(stage.lockVia(relay, stage.shortTtl()));
    relay.partition();
    assertRising(List.of(expired.token(), hold(stage.lock()).token()));
  }

  @Proves(value = Rule.F2, pace = RESTARTS)
  static void tokensRiseAcrossARestart(Stage stage) throws Exception {
    LockClient veteran = stage.client();
    List<Long> tokens = new ArrayList<>();
    for (int i = 0; i < 3; i++) {
      tokens.add(tokenOfOneHold(veteran.lock(NAME)));
    }
    stage.restartStore();
    tokens.add(tokenOfOneHold(stage.lock()));
    tokens.add(tokenOfOneHold(veteran.lock(NAME)));
    assertRising(tokens);
  }

  private static long tokenOfOneHold(DistributedLock lock) throws InterruptedException {
    try (Lease lease = hold(lock)) {
      return lease.token();
    }
  }
}
