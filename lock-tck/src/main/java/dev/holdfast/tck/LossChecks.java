package dev.holdfast.tck;

import static dev.holdfast.tck.Await.PATIENCE;
import static dev.holdfast.tck.Expect.assertFree;
import static dev.holdfast.tck.Expect.assertLost;
import static dev.holdfast.tck.Expect.assertStaysPending;
import static dev.holdfast.tck.Expect.hold;
import static dev.holdfast.tck.Expect.lossOf;
import static dev.holdfast.tck.Expect.resultOf;
import static dev.holdfast.tck.Expect.throughout;
import static dev.holdfast.tck.Need.TCP;
import static dev.holdfast.tck.Pace.WAITS;
import static dev.holdfast.tck.Stage.MOMENT;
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
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Semaphore;

/** Rules L4, L5 and L8: what follows when a claim is gone. */
final class LossChecks {
  private LossChecks() {}

  @Proves(Rule.L4)
  static void eachListenerRunsOnceEvenIfLateOrAfterOneThatThrows(Stage stage) throws Exception {
    Lease lease = hold(stage.lock());
    List<LossCause> told = new CopyOnWriteArrayList<>();
    lease.onLost(told::add);
    lease.onLost(
        cause -> {
          throw new IllegalStateException("a listener that fails");
        });
    lease.onLost(told::add);
    stage.dropClaims(NAME);
    assertLost(lease);
    lease.onLost(told::add);
    assertThrows(LockLostException.class, lease::close);
    Await.until("all listeners have run", () -> told.size() >= 3);
    throughout(MOMENT, () -> assertEquals(Collections.nCopies(3, LossCause.REMOVED), told));
  }

  @Proves(Rule.L4)
  static void listenerDoesNotRunForAGoodRelease(Stage stage) throws Exception {
    LockClient client = stage.client();
    Lease lease = hold(client.lock(NAME));
    CompletableFuture<LossCause> loss = lossOf(lease);
    lease.close();
    client.close();
    assertStaysPending(loss);
  }

  @Proves(value = Rule.L4, pace = WAITS)
  static void blockedListenersHoldUpNoRenewalAndNoRequest(Stage stage) throws Exception {
    LockClient client = stage.client(stage.shortTtl());
    Lease kept = hold(client.lock("kept"));
    Lease lost = hold(client.lock(NAME));
    Semaphore gate = new Semaphore(0);
    int listeners = 20;
    stage.closeLater(() -> gate.release(listeners));
    for (int i = 0; i < listeners; i++) {
      lost.onLost(cause -> gate.acquireUninterruptibly());
    }
    stage.dropClaims(NAME);
    Await.until("all listeners block", () -> gate.getQueueLength() == listeners);
    throughout(stage.longerThanTtl(), () -> assertTrue(kept.isValid(), "another lease ended"));
    resultOf(kept.verifyAsync());
  }

  @Proves(value = Rule.L4, needs = TCP)
  static void lossOutlastsReconnecting(Stage stage) throws Exception {
    Relay relay = stage.relay();
    DistributedLock lock = stage.lockVia(relay, stage.shortTtl());
    Lease lease = hold(lock);
    List<LossCause> told = new CopyOnWriteArrayList<>();
    lease.onLost(told::add);
    // The store still gets the renewals, and their good answers arrive after the loss.
    relay.holdReplies();
    Await.until("the holder is told", () -> !told.isEmpty());
    relay.heal();
    Lease next = hold(lock);
    assertLost(lease);
    assertTrue(next.token() > lease.token(), "the lost grant was used again");
    assertEquals(List.of(LossCause.EXPIRED), told);
  }

  @Proves(Rule.L5)
  static void verifyFindsADroppedClaimAtOnce(Stage stage, Mutex mutex) throws Exception {
    Mutex.Held held = mutex.ofNewClient(stage).take();
    held.lease().verify();
    stage.dropClaims(NAME);
    assertLost(held.lease());
    assertThrows(LockLostException.class, held.release()::run);
  }

  @Proves(Rule.L5)
  static void verifyDoesNotTakeASuccessorsClaimForItsOwn(Stage stage) throws Exception {
    Lease lease = hold(stage.lock());
    stage.dropClaims(NAME);
    Lease successor = hold(stage.lock());
    assertLost(lease);
    successor.verify();
  }

  /** What happens on the name between the drop and the old holder's next renewal. */
  enum Meanwhile {
    NOBODY_COMES,
    A_RIVAL_HOLDS,
    A_RIVAL_CAME_AND_WENT
  }

  @Proves(value = Rule.L5, pace = WAITS)
  static void renewalFindsADroppedClaimAndRevivesNothing(Stage stage, Meanwhile meanwhile)
      throws Exception {
    DistributedLock rival = stage.lock();
    CompletableFuture<LossCause> loss = lossOf(hold(stage.lock(stage.tripleTtl())));
    stage.dropClaims(NAME);
    Optional<Lease> successor =
        meanwhile == Meanwhile.NOBODY_COMES ? Optional.empty() : Optional.of(hold(rival));
    if (meanwhile == Meanwhile.A_RIVAL_CAME_AND_WENT) {
      successor.orElseThrow().close();
    }
    // A third of the tripled TTL is the longest renewal interval.
    assertEquals(LossCause.REMOVED, resultOf(loss, stage.ttl()));
    if (meanwhile == Meanwhile.A_RIVAL_HOLDS) {
      throughout(MOMENT, successor.orElseThrow()::verify);
    } else {
      assertFree(rival);
    }
  }

  @Proves(value = Rule.L8, pace = WAITS)
  static void unclosedLostLeaseLetsItsOwnClientIn(Stage stage) throws Exception {
    DistributedLock lock = stage.lock(stage.tripleTtl());
    Lease lost = hold(lock);
    CompletableFuture<Lease> waiter = lock.acquireAsync(PATIENCE);
    stage.dropClaims(NAME);
    Lease next = resultOf(waiter);
    assertFalse(lost.isValid(), "two leases of one client are valid");
    next.verify();
  }

  @Proves(value = Rule.L8, needs = TCP)
  static void leaseThatExpiredOnlyInTheClientLetsOthersIn(Stage stage) throws Exception {
    Relay relay = stage.relay();
    Lease lease = hold(stage.lockVia(relay, stage.shortTtl(), Stage.IMPATIENT));
    relay.dropReplies();
    assertEquals(LossCause.EXPIRED, resultOf(lossOf(lease)));
    relay.heal();
    hold(stage.lock()).verify();
  }
}
