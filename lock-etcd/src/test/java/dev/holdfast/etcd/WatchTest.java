package dev.holdfast.etcd;

import static dev.holdfast.etcd.EtcdFixture.WAIT;
import static dev.holdfast.etcd.EtcdFixture.get;
import static dev.holdfast.spi.ClaimState.Status.GRANTED;
import static dev.holdfast.spi.ClaimState.Status.WAITING;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.holdfast.DistributedLock;
import dev.holdfast.Lease;
import dev.holdfast.LockClient;
import dev.holdfast.LockTimeoutException;
import dev.holdfast.spi.Claim;
import dev.holdfast.tck.Await;
import dev.holdfast.tck.Relay;
import dev.holdfast.tck.server.EtcdServer;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Timeout(120)
class WatchTest {
  private static EtcdFixture etcd;

  @BeforeAll
  static void start() {
    etcd = new EtcdFixture(new EtcdServer().start());
  }

  @AfterAll
  static void stop() {
    etcd.close();
  }

  @AfterEach
  void noWatchIsLeft() {
    awaitWatches(0);
    Await.until("no watch stream is left", () -> etcd.watchStreams() == 0);
  }

  @Test
  void contendedNameIsHandedOnWithOneWatchAndNoReads() throws Exception {
    try (DirectStore direct = new DirectStore(etcd.url())) {
      Claim holder = direct.place("duel", 1, GRANTED);
      Claim waiter = direct.place("duel", 1, WAITING);
      awaitWatches(1);
      long txns = etcd.calls("Txn");
      long streams = etcd.calls("Watch");
      for (int round = 0; round < 10; round++) {
        Claim next = direct.place("duel", 1, WAITING);
        direct.store.remove(holder);
        awaitGrant(direct, waiter);
        assertFalse(direct.context.grants().containsKey(next.id()));
        holder = waiter;
        waiter = next;
      }
      assertEquals(20, etcd.calls("Txn") - txns);
      assertEquals(streams, etcd.calls("Watch"));
      assertEquals(Set.of(), direct.context.hints());
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1, 2})
  void semaphoreWaiterWakesWhicheverHolderLeaves(int leaver) {
    try (DirectStore direct = new DirectStore(etcd.url())) {
      List<Claim> holders =
          Stream.generate(() -> direct.place("pool", 3, GRANTED)).limit(3).toList();
      Claim first = direct.place("pool", 3, WAITING);
      Claim second = direct.place("pool", 3, WAITING);
      awaitWatches(1);
      direct.store.remove(holders.get(leaver));
      awaitGrant(direct, first);
      assertEquals(WAITING, direct.store.check(List.of(second)).get(0).status());
    }
  }

  @Test
  void compactionDuringAWaitCostsNoWakeUp() throws Exception {
    try (DirectStore direct = new DirectStore(etcd.url())) {
      Claim holder = direct.place("compacted", 1, GRANTED);
      Claim waiter = direct.place("compacted", 1, WAITING);
      awaitWatches(1);
      etcd.compact();
      direct.store.remove(holder);
      awaitGrant(direct, waiter);
    }
  }

  @Test
  void waiterGetsALockWhoseReleaseWasCompactedWhileItWasCutOff() throws Exception {
    try (Relay relay = new Relay();
        LockClient a = etcd.connect();
        LockClient b = EtcdFixture.client(etcd.urlThrough(relay)).connect()) {
      Lease held = a.lock("missed").acquire();
      CompletableFuture<Lease> waiter = b.lock("missed").acquireAsync(WAIT);
      awaitWatches(1);
      relay.refuse();
      held.close();
      etcd.compact();
      relay.heal();
      get(waiter).close();
    }
  }

  @Test
  void queueLongerThanPlacingReadsIsServedInOrder() {
    try (DirectStore direct = new DirectStore(etcd.url())) {
      Claim holder = direct.place("long", 1, GRANTED);
      List<Claim> waiters =
          Stream.generate(() -> direct.place("long", 1, WAITING)).limit(50).toList();
      awaitWatches(1);
      for (Claim waiter : waiters) {
        assertFalse(direct.context.grants().containsKey(waiter.id()));
        direct.store.remove(holder);
        Await.until(
            "the waiter is granted",
            () -> {
              if (direct.context.hints().remove(waiter.id())) {
                direct.store.check(List.of(waiter));
              }
              return direct.context.grants().containsKey(waiter.id());
            });
        holder = waiter;
      }
    }
  }

  @Test
  void waitsOnManyNamesShareOneStreamAndLeaveNoWatch() throws Exception {
    try (LockClient a = etcd.connect();
        LockClient b = etcd.connect()) {
      List<String> names = IntStream.range(0, 300).mapToObj(i -> "many" + i).toList();
      for (var held : names.stream().map(name -> a.lock(name).acquireAsync(WAIT)).toList()) {
        get(held);
      }
      var waits = names.stream().map(name -> b.lock(name).acquireAsync(WAIT)).toList();
      awaitWatches(names.size());
      assertEquals(1, etcd.watchStreams());

      waits.subList(1, waits.size()).forEach(wait -> wait.cancel(false));
      awaitWatches(1);
      waits.get(0).cancel(false);
      noWatchIsLeft();
    }
  }

  @Test
  void tenThousandTimedOutWaitsLeaveNoWatch() throws Exception {
    try (LockClient a = etcd.connect();
        LockClient b = etcd.connect();
        Lease held = a.lock("busy").acquire()) {
      for (int round = 0; round < 20; round++) {
        DistributedLock lock = b.lock(held.name());
        for (var wait :
            Stream.generate(() -> lock.acquireAsync(Duration.ofMillis(30))).limit(500).toList()) {
          ExecutionException failure = assertThrows(ExecutionException.class, () -> get(wait));
          assertInstanceOf(LockTimeoutException.class, failure.getCause());
        }
      }
      assertTrue(etcd.watches() <= 1);
      noWatchIsLeft();
      etcd.awaitQueue("busy", 1);
    }
  }

  private static void awaitWatches(int count) {
    Await.until("the server has " + count + " watches", () -> etcd.watches() == count);
  }

  private static void awaitGrant(DirectStore direct, Claim claim) {
    Await.until("the grant is pushed", () -> direct.context.grants().containsKey(claim.id()));
  }
}
