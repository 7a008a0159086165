package dev.holdfast.tck;

import static dev.holdfast.tck.Await.PATIENCE;
import static dev.holdfast.tck.Expect.assertTaken;
import static dev.holdfast.tck.Expect.hold;
import static dev.holdfast.tck.Expect.holdWithin;
import static dev.holdfast.tck.Expect.resultOf;
import static dev.holdfast.tck.Pace.WAITS;
import static dev.holdfast.tck.Stage.NO_TURNS;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.holdfast.DistributedLock;
import dev.holdfast.Lease;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;

/** Rule W6. */
final class FairnessChecks {
  private FairnessChecks() {}

  @Proves(Rule.W6)
  static void clientsAreServedInArrivalOrder(Stage stage) throws Exception {
    Lease holder = hold(stage.lock());
    List<CompletableFuture<Lease>> waiters = new ArrayList<>();
    for (int i = 0; i < 5; i++) {
      waiters.add(stage.enqueue(stage.lock(), i + 2));
    }
    assertServedInOrder(holder, waiters);
  }

  @Proves(Rule.W6)
  static void waitersOfOneClientAreServedInArrivalOrder(Stage stage) throws Exception {
    DistributedLock lock = stage.lock();
    Lease holder = hold(lock);
    assertServedInOrder(
        holder, Stream.generate(() -> lock.acquireAsync(PATIENCE)).limit(20).toList());
  }

  @Proves(Rule.W6)
  static void withoutTurnsAllAcquisitionsAreServedInArrivalOrder(Stage stage) throws Exception {
    DistributedLock one = stage.lock(NO_TURNS);
    DistributedLock other = stage.lock(NO_TURNS);
    Lease holder = hold(one);
    List<CompletableFuture<Lease>> waiters = new ArrayList<>();
    for (DistributedLock lock : List.of(other, one, one, other, one, other)) {
      waiters.add(stage.enqueue(lock, waiters.size() + 2));
    }
    assertServedInOrder(holder, waiters);
  }

  @Proves(Rule.W6)
  static void newcomerCannotOvertakeAWaiter(Stage stage) throws Exception {
    DistributedLock lock = stage.lock();
    Lease holder = hold(lock);
    CompletableFuture<Lease> waiter = stage.enqueue(stage.lock(), 2);
    holder.close();
    assertTaken(lock);
    resultOf(waiter).verify();
  }

  @Proves(Rule.W6)
  static void clientWithEndlessWaitersGivesWayAfterItsTurn(Stage stage) throws Exception {
    DistributedLock greedy = stage.lock();
    AtomicBoolean rivalWasServed = new AtomicBoolean();
    CountDownLatch underWay = new CountDownLatch(10);
    Expect.Action loop =
        () -> {
          while (!rivalWasServed.get()) {
            hold(greedy).close();
            underWay.countDown();
          }
        };
    DistributedLock rival = stage.lock();
    Expect.Action waitOnce =
        () -> {
          try {
            underWay.await();
            holdWithin(Duration.ofSeconds(2), rival).close();
          } finally {
            rivalWasServed.set(true);
          }
        };
    stage.together(List.of(loop, loop, loop, waitOnce));
  }

  @Proves(value = Rule.W6, pace = WAITS)
  static void waiterKeepsItsPlaceForLongerThanItsTtl(Stage stage) throws Exception {
    Lease holder = hold(stage.lock());
    CompletableFuture<Lease> first = stage.enqueue(stage.lock(stage.shortTtl()), 2);
    CompletableFuture<Lease> second = stage.enqueue(stage.lock(), 3);
    Thread.sleep(stage.longerThanTtl().toMillis());
    assertServedInOrder(holder, List.of(first, second));
  }

  private static void assertServedInOrder(Lease holder, List<CompletableFuture<Lease>> waiters)
      throws Exception {
    holder.close();
    for (int i = 0; i < waiters.size(); i++) {
      List<CompletableFuture<Lease>> left = waiters.subList(i, waiters.size());
      resultOf(CompletableFuture.anyOf(left.toArray(CompletableFuture<?>[]::new)));
      assertTrue(waiters.get(i).isDone(), "waiter " + (i + 1) + " was overtaken");
      resultOf(waiters.get(i)).close();
    }
  }
}
