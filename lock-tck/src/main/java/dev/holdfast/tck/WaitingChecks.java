package dev.holdfast.tck;

import static dev.holdfast.tck.Await.PATIENCE;
import static dev.holdfast.tck.Expect.assertFree;
import static dev.holdfast.tck.Expect.assertRising;
import static dev.holdfast.tck.Expect.assertStaysPending;
import static dev.holdfast.tck.Expect.assertTaken;
import static dev.holdfast.tck.Expect.failureOf;
import static dev.holdfast.tck.Expect.hold;
import static dev.holdfast.tck.Expect.resultOf;
import static dev.holdfast.tck.Expect.throughout;
import static dev.holdfast.tck.Expect.within;
import static dev.holdfast.tck.Need.CREDENTIALS;
import static dev.holdfast.tck.Need.TCP;
import static dev.holdfast.tck.Pace.RESTARTS;
import static dev.holdfast.tck.Pace.WAITS;
import static dev.holdfast.tck.Stage.MOMENT;
import static dev.holdfast.tck.Stage.NAME;
import static dev.holdfast.tck.Stage.SHORT_TIMEOUT;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.holdfast.BackendUnavailableException;
import dev.holdfast.DistributedLock;
import dev.holdfast.Lease;
import dev.holdfast.LockClient;
import dev.holdfast.LockConfigurationException;
import dev.holdfast.LockTimeoutException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.function.Executable;

/** Rules W1 to W3, W5 and W7. */
final class WaitingChecks {
  private static final Duration SHORT_WAIT = Duration.ofMillis(500);
  private static final Duration WAKE_UP_LIMIT = Duration.ofSeconds(2);

  private WaitingChecks() {}

  @Proves(Rule.W1)
  static void failedAttemptLeavesNoClaim(Stage stage, Mutex mutex) throws Exception {
    DistributedLock lock = stage.lock();
    Mutex.Contender contender = mutex.ofNewClient(stage);
    Lease holder = hold(lock);
    assertTrue(contender.tryTake(Duration.ZERO).isEmpty(), "a held lock was granted");
    holder.close();
    assertFree(lock);
    contender.tryTake(Duration.ZERO).orElseThrow().release().run();
  }

  @Proves(Rule.W1)
  static void firstAttemptOfANewClientIsAFullOne(Stage stage) {
    DistributedLock lock = stage.unconnected(stage.fixture.url()).lock(NAME);
    Thread.currentThread().interrupt();
    assertFree(lock);
    assertTrue(Thread.interrupted(), "tryAcquire() cleared the interrupt flag");
  }

  @Proves(Rule.W2)
  static void contentionIsATimeoutAfterTheWholeWait(Stage stage) throws Exception {
    hold(stage.lock());
    DistributedLock lock = stage.lock();
    long start = System.nanoTime();
    assertThrows(LockTimeoutException.class, () -> lock.acquire(MOMENT));
    assertTrue(System.nanoTime() - start >= MOMENT.toNanos(), "the wait ended early");
    failureOf(LockTimeoutException.class, lock.acquireAsync(Duration.ofMillis(1)));
  }

  @Proves(value = Rule.W2, needs = TCP)
  static void outageIsNeverReportedAsContentionOrLoss(Stage stage, Outage outage) throws Exception {
    Relay relay = stage.relay();
    LockClient client = stage.clientVia(relay, Stage.IMPATIENT);
    Lease lease = hold(client.lock("held"));
    outage.begin(relay);
    Stream<Executable> calls =
        Stream.of(
            client.lock("one")::tryAcquire,
            () -> client.lock("two").tryAcquire(MOMENT),
            () -> resultOf(client.lock("three").acquireAsync(MOMENT)),
            lease::verify,
            client::status);
    stage.together(
        calls
            .<Expect.Action>map(call -> () -> assertThrows(BackendUnavailableException.class, call))
            .toList());
    assertTrue(lease.isValid(), "an outage within the TTL ended a lease");
  }

  @Proves(value = Rule.W2, needs = TCP)
  static void connectingToAClosedPortIsAnOutage(Stage stage) {
    Relay relay = stage.relay();
    String url = stage.fixture.urlThrough(relay);
    relay.refuse();
    assertThrows(
        BackendUnavailableException.class,
        () -> stage.closeLater(stage.builder(url, Stage.IMPATIENT).connect()));
  }

  @Proves(value = Rule.W2, needs = CREDENTIALS)
  static void wrongCredentialsEndAWaitAtOnce(Stage stage) throws Exception {
    String url = stage.fixture.urlWithWrongCredentials().orElseThrow();
    DistributedLock lock = stage.unconnected(url).lock(NAME);
    failureOf(LockConfigurationException.class, lock.acquireAsync(Duration.ofDays(1)));
  }

  @Proves(value = Rule.W3, needs = TCP)
  static void timedWaitEndsOnTimeInAnOutage(Stage stage, Outage outage) throws Exception {
    Relay relay = stage.relay();
    DistributedLock lock = stage.lockVia(relay, Stage.IMPATIENT);
    outage.begin(relay);
    within(
        SHORT_WAIT.plus(SHORT_TIMEOUT),
        () -> assertThrows(BackendUnavailableException.class, () -> lock.acquire(SHORT_WAIT)));
  }

  @Proves(value = Rule.W3, needs = TCP)
  static void waitOutlastsAnOutage(Stage stage, Outage outage) throws Exception {
    Relay relay = stage.relay();
    // A request that arrives after its removal may block the name for one TTL (rule W4).
    DistributedLock lock = stage.lockVia(relay, stage.tripleTtl(), Stage.IMPATIENT);
    outage.begin(relay);
    Task<Lease> waiter = stage.spawn(lock::acquire);
    throughout(
        SHORT_TIMEOUT.plus(MOMENT),
        () -> assertFalse(waiter.future().isDone(), () -> "the wait ended: " + waiter.future()));
    relay.heal();
    assertTrue(waiter.result().isValid());
    assertTaken(stage.lock());
  }

  @Proves(value = Rule.W3, needs = TCP)
  static void queuedWaitOutlastsAnOutageThatCostsItsClaim(Stage stage) throws Exception {
    Relay relay = stage.relay();
    Lease holder = hold(stage.lock());
    CompletableFuture<Lease> waiter =
        stage.enqueue(stage.lockVia(relay, stage.shortTtl(), Stage.IMPATIENT), 2);
    relay.partition();
    Thread.sleep(stage.longerThanTtl().toMillis());
    holder.close();
    relay.heal();
    assertRising(List.of(holder.token(), resultOf(waiter).token()));
  }

  @Proves(value = Rule.W3, pace = RESTARTS)
  static void queuedWaitOutlastsARestart(Stage stage) throws Exception {
    LockClient holder = stage.client();
    hold(holder.lock(NAME));
    CompletableFuture<Lease> waiter = stage.lock().acquireAsync(Duration.ofHours(1));
    stage.awaitClaims(NAME, 2);
    stage.restartStore();
    Stage.connected(holder).close();
    resultOf(waiter).verify();
  }

  @Proves(Rule.W5)
  static void releaseRightAfterAFailedAttemptWakesTheWaiter(Stage stage) throws Exception {
    DistributedLock lock = stage.lock();
    for (int round = 0; round < 5; round++) {
      // A new client has yet to subscribe to anything.
      try (LockClient newcomer = stage.client()) {
        Lease holder = hold(lock);
        CompletableFuture<Lease> waiter = newcomer.lock(NAME).acquireAsync(PATIENCE);
        Thread.sleep(round);
        holder.close();
        resultOf(waiter, WAKE_UP_LIMIT).close();
      }
    }
  }

  @Proves(value = Rule.W5, pace = WAITS)
  static void waiterWakesWhenClaimsVanishWithNoRelease(Stage stage) throws Exception {
    hold(stage.lock());
    CompletableFuture<Lease> waiter = stage.enqueue(stage.lock(), 2);
    stage.dropClaims(NAME);
    assertTrue(resultOf(waiter, WAKE_UP_LIMIT).token() > 0);
  }

  @Proves(value = Rule.W5, needs = TCP)
  static void waiterWakesThoughItsNotificationIsLost(Stage stage) throws Exception {
    Relay relay = stage.relay();
    Lease holder = hold(stage.lock());
    CompletableFuture<Lease> waiter = stage.enqueue(stage.lockVia(relay), 2);
    assertStaysPending(waiter);
    relay.dropReplies();
    holder.close();
    Step.awaitFault(relay, waiter);
    relay.heal();
    assertTrue(resultOf(waiter, WAKE_UP_LIMIT).isValid());
  }

  /** Which of a client's connections die. A client with one connection loses that one each time. */
  enum Silent {
    OLDEST_CONNECTION,
    NEWEST_CONNECTION,
    ALL_CONNECTIONS
  }

  @Proves(value = Rule.W5, needs = TCP)
  static void waiterRecoversFromConnectionsThatDiedSilently(Stage stage, Silent silent)
      throws Exception {
    Relay relay = stage.relay();
    Lease holder = hold(stage.lock());
    CompletableFuture<Lease> waiter =
        stage.enqueue(stage.lockVia(relay, stage.shortTtl(), Stage.IMPATIENT), 2);
    assertStaysPending(waiter);
    switch (silent) {
      case OLDEST_CONNECTION -> relay.silence(0);
      case NEWEST_CONNECTION -> relay.silence(relay.connections() - 1);
      case ALL_CONNECTIONS -> relay.silence();
    }
    holder.close();
    assertRising(List.of(holder.token(), resultOf(waiter).token()));
  }

  @Proves(Rule.W7)
  static void zeroNegativeAndTinyWaitsMakeOneAttempt(Stage stage) throws Exception {
    DistributedLock lock = stage.lock();
    DistributedLock rival = stage.lock();
    for (Duration wait :
        List.of(
            Duration.ZERO,
            Duration.ofNanos(1),
            Duration.ofNanos(-1),
            Duration.ofNanos(Long.MIN_VALUE),
            Duration.ofSeconds(Long.MIN_VALUE))) {
      Lease lease = lock.acquire(wait);
      assertTrue(rival.tryAcquire(wait).isEmpty(), "a held lock was granted");
      failureOf(LockTimeoutException.class, rival.acquireAsync(wait));
      lease.close();
    }
  }

  @Proves(value = Rule.W7, pace = WAITS)
  static void hugeWaitsWait(Stage stage) throws Exception {
    DistributedLock lock = stage.lock();
    DistributedLock rival = stage.lock();
    for (Duration wait :
        List.of(
            Duration.ofDays(1),
            Duration.ofNanos(Long.MAX_VALUE),
            Duration.ofSeconds(Long.MAX_VALUE, 999_999_999))) {
      Lease holder = hold(lock);
      Task<Boolean> blocking = stage.spawnAction(() -> rival.acquire(wait).close());
      CompletableFuture<Void> async = rival.acquireAsync(wait).thenAccept(Lease::close);
      assertStaysPending(CompletableFuture.anyOf(blocking.future(), async));
      holder.close();
      resultOf(CompletableFuture.allOf(blocking.future(), async));
    }
  }
}
