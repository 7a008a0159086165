package dev.holdfast.tck;

import static dev.holdfast.tck.Await.PATIENCE;
import static dev.holdfast.tck.Expect.hold;
import static dev.holdfast.tck.Expect.resultOf;
import static dev.holdfast.tck.Expect.throughout;
import static dev.holdfast.tck.Need.TCP;
import static dev.holdfast.tck.Pace.WAITS;
import static dev.holdfast.tck.Stage.NAME;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.holdfast.DistributedLock;
import dev.holdfast.Lease;
import dev.holdfast.LockClient;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;

/** Rule W8. */
final class AsyncChecks {
  private AsyncChecks() {}

  @Proves(value = Rule.W8, needs = TCP)
  static void asyncCallsReturnWhileTheStoreIsSilent(Stage stage) throws Exception {
    Relay relay = stage.relay();
    LockClient client = stage.clientVia(relay);
    Lease verified = hold(client.lock("verified"));
    Lease closed = hold(client.lock("closed"));
    relay.holdRequests();
    List<CompletableFuture<?>> calls =
        List.of(
            client.lock(NAME).acquireAsync(PATIENCE), verified.verifyAsync(), closed.closeAsync());
    assertTrue(calls.stream().noneMatch(Future::isDone), "a call waited for the store");
    relay.heal();
    for (CompletableFuture<?> call : calls) {
      resultOf(call);
    }
  }

  @Proves(value = Rule.W8, pace = WAITS)
  static void blockedStagesHoldUpNoRenewalAndNoRequest(Stage stage) throws Exception {
    List<String> names = IntStream.range(0, 20).mapToObj(i -> NAME + i).toList();
    Lease blocker = hold(stage.client().lockAll(names));
    LockClient client = stage.client(stage.shortTtl());
    Semaphore gate = new Semaphore(0);
    stage.closeLater(() -> gate.release(names.size()));
    List<Lease> leases = new CopyOnWriteArrayList<>();
    for (String name : names) {
      var unused =
          client
              .lock(name)
              .acquireAsync(PATIENCE)
              .thenAccept(
                  lease -> {
                    leases.add(lease);
                    gate.acquireUninterruptibly();
                  });
    }
    blocker.close();
    Await.until("all stages block", () -> gate.getQueueLength() == names.size());
    throughout(
        stage.longerThanTtl(),
        () -> assertTrue(leases.stream().allMatch(Lease::isValid), "a lease ended"));
    resultOf(leases.get(0).verifyAsync());
  }

  /** The ways in which a caller can finish a future before the grant does. */
  enum Ending {
    CANCEL,
    OR_TIMEOUT,
    COMPLETE_EXCEPTIONALLY
  }

  @Proves(Rule.W8)
  static void grantForAFinishedFutureIsReleased(Stage stage, Ending ending) throws Exception {
    DistributedLock lock = stage.lock();
    for (int round = 0; round < 10; round++) {
      CompletableFuture<Lease> future = lock.acquireAsync(PATIENCE);
      Thread.sleep(round / 3);
      var unused =
          switch (ending) {
            case CANCEL -> future.cancel(true);
            case OR_TIMEOUT -> future.orTimeout(0, TimeUnit.NANOSECONDS).isDone();
            case COMPLETE_EXCEPTIONALLY -> future.completeExceptionally(new IOException());
          };
      Await.until("the future is done", future::isDone);
      if (!future.isCompletedExceptionally()) {
        future.join().close();
      }
    }
    hold(stage.lock()).close();
    stage.awaitNoLeftovers();
  }

  @Proves(value = Rule.W8, needs = TCP)
  static void grantThatArrivesAfterCancellingIsReleased(Stage stage) throws Exception {
    Relay relay = stage.relay();
    DistributedLock lock = stage.lockVia(relay);
    hold(lock).close();
    relay.holdReplies();
    CompletableFuture<Lease> future = lock.acquireAsync(PATIENCE);
    Step.awaitFault(relay, future);
    assertTrue(future.cancel(false));
    relay.heal();
    hold(stage.lock()).close();
    stage.awaitNoLeftovers();
  }
}
