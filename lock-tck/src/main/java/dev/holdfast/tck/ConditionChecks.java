package dev.holdfast.tck;

import static dev.holdfast.tck.Await.PATIENCE;
import static dev.holdfast.tck.Expect.assertFree;
import static dev.holdfast.tck.Expect.assertRising;
import static dev.holdfast.tck.Expect.assertTaken;
import static dev.holdfast.tck.Expect.resultOf;
import static dev.holdfast.tck.Need.TCP;
import static dev.holdfast.tck.Pace.WAITS;
import static dev.holdfast.tck.Stage.MOMENT;
import static dev.holdfast.tck.Stage.NAME;
import static dev.holdfast.tck.Stage.SHORT_TIMEOUT;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.holdfast.DistributedLock;
import dev.holdfast.Lease;
import dev.holdfast.LeaseLock;
import dev.holdfast.LockLostException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.Condition;

/** Rules C1 and C2. A hold that a check leaves ends with its client. */
@SuppressWarnings({"LockNotBeforeTry", "WaitNotInLoop"})
final class ConditionChecks {
  private static final Duration SPURIOUS_WAKE_UP = Duration.ofMillis(250);

  private ConditionChecks() {}

  @Proves(Rule.C1)
  static void awaitFreesAllHoldsAndRegainsThemWithANewLease(Stage stage) throws Exception {
    DistributedLock rival = stage.lock();
    LeaseLock view = stage.lock().asLock();
    Condition changed = view.newCondition();
    AtomicLong signallersToken = new AtomicLong();
    view.lock();
    view.lock();
    Lease before = view.lease();
    Task<Boolean> signaller =
        stage.spawnAction(
            () -> {
              view.lock();
              signallersToken.set(view.lease().token());
              changed.signal();
              view.unlock();
            });
    while (signallersToken.get() == 0) {
      changed.await();
    }
    signaller.result();
    assertFalse(before.isValid(), "the lease from before the wait is valid");
    assertRising(List.of(before.token(), signallersToken.get(), view.lease().token()));
    view.unlock();
    assertTaken(rival);
    view.unlock();
    assertFree(rival);
  }

  @Proves(Rule.C1)
  static void awaitThatTimesOutOrIsInterruptedEndsAsTheOwner(Stage stage) throws Exception {
    LeaseLock view = stage.lock().asLock();
    Condition never = view.newCondition();
    view.lock();
    assertFalse(never.await(10, TimeUnit.MILLISECONDS), "the wait did not time out");
    view.lease().verify();
    Thread owner = Thread.currentThread();
    Task<Boolean> interrupter =
        stage.spawnAction(
            () -> {
              view.lock();
              owner.interrupt();
              view.unlock();
            });
    assertThrows(
        InterruptedException.class,
        () -> {
          while (true) {
            never.await();
          }
        });
    interrupter.result();
    view.lease().verify();
  }

  @Proves(value = Rule.C1, pace = WAITS)
  static void signalEndsATimedWait(Stage stage) throws Exception {
    LeaseLock view = stage.lock().asLock();
    Condition condition = view.newCondition();
    view.lock();
    // The wait is too short for a spurious wake-up, and the signaller keeps the lock past its end.
    // So only a signal can make it return true, though on a busy machine one may come too late.
    Await.until(
        "a wait reports its signal",
        () -> {
          stage.spawnAction(
              () -> {
                view.lock();
                condition.signal();
                Thread.sleep(MOMENT.toMillis());
                view.unlock();
              });
          return condition.await(MOMENT.toNanos(), TimeUnit.NANOSECONDS);
        });
  }

  @Proves(Rule.C1)
  static void onlyTheOwnerAwaitsOrSignals(Stage stage) {
    Condition condition = stage.lock().asLock().newCondition();
    assertThrows(IllegalMonitorStateException.class, condition::await);
    assertThrows(IllegalMonitorStateException.class, condition::signal);
    assertThrows(IllegalMonitorStateException.class, condition::signalAll);
  }

  @Proves(Rule.C1)
  static void awaitOnALostLockThrows(Stage stage) throws Exception {
    LeaseLock view = stage.lock().asLock();
    view.lock();
    stage.dropClaims(NAME);
    assertThrows(LockLostException.class, view.newCondition()::await);
    assertFalse(view.lease().isValid(), "a lost lease is valid");
  }

  @Proves(value = Rule.C1, needs = TCP)
  static void awaitReturnsOnlyOnceAnOutageIsOver(Stage stage) throws Exception {
    Relay relay = stage.relay();
    LeaseLock view = stage.lockVia(relay, Stage.IMPATIENT).asLock();
    view.lock();
    relay.partition();
    AtomicBoolean healed = new AtomicBoolean();
    stage.spawnAction(
        () -> {
          Thread.sleep(SHORT_TIMEOUT.plus(MOMENT).toMillis());
          healed.set(true);
          relay.heal();
        });
    view.newCondition().await();
    assertTrue(healed.get(), "await returned during the outage");
    assertTaken(stage.lock());
  }

  @Proves(value = Rule.C2, pace = WAITS)
  static void changeByAnotherClientIsSeenWithNoSignal(Stage stage) throws Exception {
    DistributedLock other = stage.lock();
    LeaseLock view = stage.lock().asLock();
    AtomicBoolean changed = new AtomicBoolean();
    CountDownLatch locked = new CountDownLatch(1);
    Task<Boolean> waiter =
        stage.spawnAction(
            () -> {
              Condition condition = view.newCondition();
              view.lock();
              locked.countDown();
              while (!changed.get()) {
                condition.await();
              }
              view.unlock();
            });
    locked.await();
    other.call(PATIENCE, lease -> changed.getAndSet(true));
    resultOf(waiter.future(), SPURIOUS_WAKE_UP);
  }

  @Proves(value = Rule.C2, needs = TCP, pace = Pace.WORKS)
  static void boundedBufferWorksAcrossTwoProcesses(Stage stage) throws Exception {
    Path file = stage.file();
    LockProcess producer = stage.process(Duration.ofMinutes(1));
    FileBuffer buffer = new FileBuffer(stage.lock().asLock(), file);
    producer.jvm.send("produce " + file);
    for (String item : FileBuffer.ITEMS) {
      assertEquals(item, stage.spawn(buffer::take).result());
    }
    assertEquals("done", producer.jvm.expectLine());
  }
}
