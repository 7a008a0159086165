package dev.holdfast.tck;

import static dev.holdfast.tck.Await.PATIENCE;
import static dev.holdfast.tck.Expect.assertFree;
import static dev.holdfast.tck.Expect.assertLost;
import static dev.holdfast.tck.Expect.assertStaysPending;
import static dev.holdfast.tck.Expect.assertTaken;
import static dev.holdfast.tck.Expect.hold;
import static dev.holdfast.tck.Expect.resultOf;
import static dev.holdfast.tck.Need.TCP;
import static dev.holdfast.tck.Pace.ALONE;
import static dev.holdfast.tck.Pace.RESTARTS;
import static dev.holdfast.tck.Stage.NAME;
import static dev.holdfast.tck.Stage.NO_TURNS;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.holdfast.DistributedLock;
import dev.holdfast.Lease;
import dev.holdfast.LockClient;
import dev.holdfast.LockTimeoutException;
import dev.holdfast.spi.Names;
import dev.holdfast.tck.history.HistoryCheck;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

/** Rules X1 to X3. */
final class ExclusionChecks {
  private static final int COUNTS_PER_PROCESS = 25;

  private ExclusionChecks() {}

  @Proves(Rule.X1)
  static void heldLockKeepsEveryoneOut(Stage stage, Mutex mutex) throws Exception {
    Mutex.Contender own = mutex.ofNewClient(stage);
    LockClient other = stage.client(mutex.tuning());
    Mutex.Held held = own.take();
    assertTrue(own.tryTake(Duration.ZERO).isEmpty(), "its own client got in");
    assertTrue(mutex.of(stage, other).tryTake(Duration.ofMillis(30)).isEmpty(), "a rival got in");
    assertTaken(other.lock(NAME));
    held.release().run();
    mutex.of(stage, other).take().release().run();
  }

  @Proves(Rule.X1)
  static void contendingThreadsOfSeveralClientsNeverOverlap(Stage stage, Mutex mutex)
      throws Exception {
    AtomicInteger inside = new AtomicInteger();
    List<Expect.Action> workers = new ArrayList<>();
    for (int client = 0; client < 3; client++) {
      Mutex.Contender contender = mutex.ofNewClient(stage);
      Expect.Action worker =
          () -> {
            for (int i = 0; i < 4; i++) {
              Mutex.Held held = contender.take();
              assertEquals(1, inside.incrementAndGet(), "holders at once");
              Thread.sleep(1);
              inside.decrementAndGet();
              held.release().run();
            }
          };
      workers.addAll(List.of(worker, worker));
    }
    stage.together(workers);
  }

  @Proves(Rule.X1)
  static void oneOfSeveralSimultaneousAttemptsWinsAtMost(Stage stage) throws Exception {
    List<LockClient> clients = List.of(stage.client(), stage.client(), stage.client());
    CyclicBarrier start = new CyclicBarrier(clients.size());
    Set<String> won = ConcurrentHashMap.newKeySet();
    List<Expect.Action> racers = new ArrayList<>();
    for (LockClient client : clients) {
      racers.add(
          () -> {
            for (int round = 0; round < 20; round++) {
              String name = NAME + round;
              start.await(PATIENCE.toSeconds(), TimeUnit.SECONDS);
              if (client.lock(name).tryAcquire().isPresent() && !won.add(name)) {
                won.add("twice");
              }
            }
          });
    }
    stage.together(racers);
    assertFalse(won.contains("twice"), "two clients won the same lock");
    assertFalse(won.isEmpty(), "nobody won a free lock");
  }

  @Proves(value = Rule.X1, needs = TCP, pace = Pace.WORKS)
  static void twoProcessesLoseNoUpdate(Stage stage) throws Exception {
    Path counter = Files.writeString(stage.file(), "0");
    LockProcess other = stage.process(Duration.ofMinutes(1));
    DistributedLock lock = stage.lock();
    other.jvm.send("count " + counter);
    countInFile(lock, counter);
    other.jvm.expectLine();
    assertEquals(2 * COUNTS_PER_PROCESS, Integer.parseInt(Files.readString(counter)));
  }

  static void countInFile(DistributedLock lock, Path counter) throws Exception {
    for (int i = 0; i < COUNTS_PER_PROCESS; i++) {
      try (Lease lease = hold(lock)) {
        int count = Integer.parseInt(Files.readString(counter));
        lease.verify();
        Files.writeString(counter, Integer.toString(count + 1));
      }
    }
  }

  @Proves(value = Rule.X1, pace = RESTARTS)
  static void restartKeepsTheHolderOrTellsIt(Stage stage) throws Exception {
    LockClient holder = stage.client();
    Lease lease = hold(holder.lock(NAME));
    stage.restartStore();
    Optional<Lease> rival = stage.lock().tryAcquire();
    Stage.connected(holder);
    if (rival.isPresent()) {
      assertTrue(stage.fixture.restartMayLoseClaims(), "the restart let a rival in");
      assertLost(lease);
    } else {
      lease.verify();
    }
  }

  @Proves(
      value = Rule.X1,
      needs = {TCP, Need.RESTART},
      pace = ALONE)
  static void historyUnderRandomFaultsHasNoViolation(Stage stage) throws Exception {
    HistoryCheck.of(stage.fixture).run();
  }

  @Proves(Rule.X2)
  static void secondAcquisitionOnTheSameThreadWaits(Stage stage) throws Exception {
    DistributedLock lock = stage.lock();
    Lease first = hold(lock);
    assertTaken(lock);
    assertThrows(LockTimeoutException.class, () -> lock.acquire(Duration.ofMillis(50)));
    CompletableFuture<Lease> second = lock.acquireAsync(PATIENCE);
    assertStaysPending(second);
    first.close();
    assertTrue(resultOf(second).isValid());
  }

  @Proves(Rule.X2)
  static void leaseAndViewDoNotReenterEachOther(Stage stage) throws Exception {
    DistributedLock lock = stage.lock(NO_TURNS);
    Lease lease = hold(lock);
    assertFalse(lock.asLock().tryLock(), "the view entered a lease of its thread");
    lease.close();
    assertTrue(lock.asLock().tryLock());
    assertTaken(lock);
  }

  @Proves(Rule.X3)
  static void awkwardNamesAreEachTheirOwnLock(Stage stage) throws Exception {
    List<String> names =
        List.of(
            "a",
            "A",
            "a/b",
            "a/",
            "/a",
            "a:b",
            "a%2Fb",
            "a b",
            "a ",
            "ab",
            "a#queue",
            ".",
            "..",
            "{}",
            "}{",
            "a{b}",
            "{a}",
            "*",
            "a_",
            "%",
            "'; --",
            "\"",
            "\\",
            "\n",
            "\0",
            "é",
            "e\u0301",
            "🎫",
            "zookeeper",
            "a-lock-0000000001",
            "https://example.com/a?b=c",
            "x".repeat(1024),
            "x".repeat(1023) + "y",
            "🎫".repeat(256),
            "🎫".repeat(255) + "🔒");
    LockClient holder = stage.client();
    LockClient rival = stage.client();
    List<Lease> leases = new ArrayList<>();
    for (String name : names) {
      leases.add(
          holder
              .lock(name)
              .tryAcquire()
              .orElseThrow(() -> new AssertionError(Names.encode(name) + " met another name")));
    }
    assertEquals(names, leases.stream().map(Lease::name).toList());
    for (Lease lease : leases) {
      assertTaken(rival.lock(lease.name()));
      lease.close();
      assertFree(rival.lock(lease.name()));
    }
  }

  @Proves(Rule.X3)
  static void namespacesAreApart(Stage stage) throws Exception {
    Lease lease = hold(stage.lock());
    for (String other :
        List.of(
            stage.namespace + "x",
            stage.namespace + ".x",
            stage.namespace.toUpperCase(Locale.ROOT))) {
      assertFree(stage.lock(builder -> builder.namespace(other)));
    }
    // The same letters, with the border between namespace and name elsewhere.
    assertFree(stage.client(builder -> builder.namespace(stage.namespace + "se")).lock("at"));
    lease.verify();
  }

  @Proves(Rule.X3)
  static void malformedNamesAreRefusedBeforeAnyAcquisition(Stage stage) {
    LockClient client = stage.client();
    for (String name : List.of("", "x".repeat(1025), "é".repeat(513), "\ud83c", "a\udfabb")) {
      assertThrows(IllegalArgumentException.class, () -> client.lock(name));
      assertThrows(IllegalArgumentException.class, () -> client.lockAll(List.of(NAME, name)));
    }
  }
}
