package dev.holdfast.tck;

import static dev.holdfast.tck.Await.PATIENCE;
import static dev.holdfast.tck.Expect.assertFree;
import static dev.holdfast.tck.Expect.assertLost;
import static dev.holdfast.tck.Expect.assertStaysPending;
import static dev.holdfast.tck.Expect.assertTaken;
import static dev.holdfast.tck.Expect.failureOf;
import static dev.holdfast.tck.Expect.hold;
import static dev.holdfast.tck.Expect.lossOf;
import static dev.holdfast.tck.Expect.resultOf;
import static dev.holdfast.tck.Expect.throughout;
import static dev.holdfast.tck.Expect.within;
import static dev.holdfast.tck.Need.SHARING;
import static dev.holdfast.tck.Need.TCP;
import static dev.holdfast.tck.Pace.WAITS;
import static dev.holdfast.tck.Stage.MOMENT;
import static dev.holdfast.tck.Stage.NAME;
import static dev.holdfast.tck.Stage.NO_TURNS;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.holdfast.DistributedLock;
import dev.holdfast.Lease;
import dev.holdfast.LeaseLock;
import dev.holdfast.LockClient;
import dev.holdfast.LockLostException;
import dev.holdfast.LossCause;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** Rules J1 to J5. A hold that a check leaves ends with its client. */
@SuppressWarnings("LockNotBeforeTry")
final class LockViewChecks {
  private LockViewChecks() {}

  @Proves(Rule.J1)
  static void anyViewOfANameReentersAndTheLastUnlockFrees(Stage stage) {
    DistributedLock rival = stage.lock();
    LockClient client = stage.client();
    LeaseLock outer = client.lock(NAME).asLock();
    LeaseLock inner = client.lock(NAME).asLock();
    outer.lock();
    Lease lease = outer.lease();
    assertTrue(inner.tryLock(), "another view of the name did not re-enter");
    assertSame(lease, inner.lease());
    assertFalse(rival.asLock().tryLock(), "the same thread re-entered through another client");
    outer.unlock();
    assertTaken(rival);
    inner.unlock();
    assertFree(rival);
  }

  @Proves(Rule.J1)
  static void reenteringDoesNotShortenTheLease(Stage stage) throws Exception {
    DistributedLock lock = stage.lock();
    lock.asLock().lock();
    lock.withMaxHold(Duration.ofMillis(1)).asLock().lock();
    throughout(MOMENT, () -> assertTrue(lock.asLock().lease().isValid(), "the lease ended"));
    assertTaken(stage.lock());
  }

  @Proves(value = Rule.J1, needs = TCP)
  static void reenteringNeedsNoStore(Stage stage) throws Exception {
    Relay relay = stage.relay();
    LeaseLock view = stage.lockVia(relay).asLock();
    view.lock();
    relay.partition();
    within(Duration.ZERO, () -> assertTrue(view.tryLock()));
    within(Duration.ZERO, view::unlock);
    assertTrue(view.lease().isValid());
  }

  @Proves(Rule.J1)
  static void reenteringALostLockThrows(Stage stage) throws Exception {
    LeaseLock view = stage.lock().asLock();
    view.lock();
    stage.dropClaims(NAME);
    assertLost(view.lease());
    assertThrows(LockLostException.class, view::lock);
    assertThrows(LockLostException.class, view::tryLock);
  }

  @Proves(value = Rule.J1, needs = SHARING)
  static void reenteringAsAnotherKindThrows(Stage stage) {
    LockClient client = stage.client();
    client.semaphore(NAME, 2).asLock().lock();
    assertThrows(IllegalStateException.class, client.lock(NAME).asLock()::tryLock);
    assertThrows(IllegalStateException.class, client.sharedLock(NAME).asLock()::tryLock);
  }

  @Proves(Rule.J2)
  static void strangersUnlockThrowsAndChangesNothing(Stage stage) {
    LeaseLock view = stage.lock().asLock();
    assertThrows(IllegalMonitorStateException.class, view::unlock);
    view.lock();
    failureOf(IllegalMonitorStateException.class, stage.spawnAction(view::unlock).future());
    failureOf(IllegalMonitorStateException.class, stage.spawn(view::lease).future());
    view.lease().verify();
    view.unlock();
    assertThrows(IllegalMonitorStateException.class, view::unlock);
  }

  @Proves(Rule.J2)
  static void lastUnlockReportsALossAndEndsTheHold(Stage stage) throws Exception {
    LeaseLock view = stage.lock().asLock();
    view.lock();
    view.lock();
    stage.dropClaims(NAME);
    view.unlock();
    assertThrows(LockLostException.class, view::unlock);
    assertTrue(view.tryLock(PATIENCE.toSeconds(), TimeUnit.SECONDS));
    view.lease().verify();
  }

  @Proves(Rule.J3)
  static void interruptedLockReturnsOnlyAsOwnerWithItsFlag(Stage stage) throws Exception {
    Lease holder = hold(stage.lock());
    LeaseLock view = stage.lock().asLock();
    Task<Boolean> waiter =
        stage.spawn(
            () -> {
              view.lock();
              boolean flag = Thread.interrupted();
              view.lease().verify();
              view.unlock();
              return flag;
            });
    stage.awaitClaims(NAME, 2);
    waiter.thread().interrupt();
    assertStaysPending(waiter.future());
    holder.close();
    assertTrue(waiter.result(), "lock() cleared the interrupt flag");
  }

  @Proves(Rule.J3)
  static void interruptibleCallsObeyInterruptsBeforeAndDuringAWait(Stage stage) throws Exception {
    LeaseLock view = stage.lock().asLock();
    List<Expect.Action> calls =
        List.of(view::lockInterruptibly, () -> assertTrue(view.tryLock(1, TimeUnit.DAYS)));
    for (Expect.Action call : calls) {
      Thread.currentThread().interrupt();
      assertThrows(InterruptedException.class, call::run);
    }
    hold(stage.lock());
    for (Expect.Action call : calls) {
      Task<Boolean> waiter = stage.spawnAction(call);
      waiter.awaitBlocked();
      waiter.thread().interrupt();
      failureOf(InterruptedException.class, waiter.future());
    }
  }

  @Proves(Rule.J4)
  static void plainWritesReachTheNextHolder(Stage stage) throws Exception {
    for (LockClient client : List.of(stage.client(), stage.client(NO_TURNS))) {
      LeaseLock view = client.lock(NAME).asLock();
      long[] unguarded = new long[1];
      Expect.Action worker =
          () -> {
            for (int i = 0; i < 10; i++) {
              view.lock();
              long seen = unguarded[0];
              Thread.sleep(1);
              unguarded[0] = seen + 1;
              view.unlock();
            }
          };
      stage.together(Collections.nCopies(4, worker));
      assertEquals(40, unguarded[0]);
    }
  }

  @Proves(value = Rule.J5, pace = WAITS)
  static void lockOfAThreadThatEndedIsGivenUp(Stage stage) throws Exception {
    DistributedLock rival = stage.lock();
    LeaseLock view = stage.lock(stage.tripleTtl()).asLock();
    Lease abandoned =
        stage
            .spawn(
                () -> {
                  view.lock();
                  return view.lease();
                })
            .result();
    hold(rival);
    assertFalse(abandoned.isValid(), "the abandoned lease is valid while its rival holds");
    assertEquals(LossCause.EXPIRED, resultOf(lossOf(abandoned)));
  }

  @Proves(value = Rule.J5, pace = WAITS)
  static void plainLeaseOutlivesTheThreadThatAcquiredIt(Stage stage) throws Exception {
    Lease lease = stage.spawn(stage.lock(stage.shortTtl())::acquire).result();
    throughout(stage.ttl(), () -> assertTrue(lease.isValid(), "the lease ended"));
    lease.verify();
  }
}
