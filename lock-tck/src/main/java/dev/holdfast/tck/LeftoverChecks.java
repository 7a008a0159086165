package dev.holdfast.tck;

import static dev.holdfast.tck.Await.PATIENCE;
import static dev.holdfast.tck.Expect.assertFree;
import static dev.holdfast.tck.Expect.failureOf;
import static dev.holdfast.tck.Expect.hold;
import static dev.holdfast.tck.Expect.resultOf;
import static dev.holdfast.tck.Expect.throughout;
import static dev.holdfast.tck.Pace.ALONE;
import static dev.holdfast.tck.Pace.WAITS;
import static dev.holdfast.tck.Stage.NAME;
import static dev.holdfast.tck.Stage.NO_TURNS;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.holdfast.DistributedLock;
import dev.holdfast.Lease;
import dev.holdfast.LockClient;
import dev.holdfast.LockTimeoutException;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;

/** Rule H1. Clients stay open, so that closing them cannot clean up. */
final class LeftoverChecks {
  private LeftoverChecks() {}

  @Proves(Rule.H1)
  static void usedNamesLeaveNothingInTheStore(Stage stage) throws Exception {
    LockClient client = stage.client();
    Lease lease = hold(client.lock(NAME));
    assertTrue(stage.leftovers() > 0, "the fixture counts no leftovers while a lock is held");
    lease.close();
    for (int i = 0; i < 200; i++) {
      assertFree(client.lock(NAME + i));
    }
    stage.awaitNoLeftovers();
  }

  @Proves(Rule.H1)
  static void abandonedWaitsOnManyNamesLeaveNothingAndLaterWaitsWork(Stage stage) throws Exception {
    List<String> names = IntStream.range(0, 100).mapToObj(i -> NAME + i).toList();
    LockClient holder = stage.client();
    LockClient waiter = stage.client();
    Lease all = hold(holder.lockAll(names));
    List<CompletableFuture<Lease>> waits = new ArrayList<>();
    for (String name : names) {
      waits.add(waiter.lock(name).acquireAsync(Duration.ofMillis(3L * waits.size())));
    }
    for (int i = 0; i < waits.size(); i++) {
      if (i % 3 != 0 || !waits.get(i).cancel(false)) {
        failureOf(LockTimeoutException.class, waits.get(i));
      }
    }
    all.close();
    stage.awaitNoLeftovers();
    Lease lease = hold(holder.lock(NAME));
    CompletableFuture<Lease> later = stage.enqueue(waiter.lock(NAME), 2);
    lease.close();
    resultOf(later).close();
    stage.awaitNoLeftovers();
  }

  @Proves(Rule.H1)
  static void timedOutWaitsOnOneHeldLockDoNotPileUp(Stage stage) throws Exception {
    Lease holder = hold(stage.lock());
    long baseline = stage.leftovers();
    DistributedLock lock = stage.lock(NO_TURNS);
    Expect.Action waits =
        () -> {
          for (int i = 0; i < 25; i++) {
            assertTrue(lock.tryAcquire(Duration.ofMillis(5)).isEmpty(), "a held lock was granted");
          }
        };
    stage.together(Collections.nCopies(4, waits));
    // A store may keep a queue and a watch for as long as the name is in use.
    Await.until("the waits have left nothing each", () -> stage.leftovers() <= baseline + 2);
    holder.close();
    stage.awaitNoLeftovers();
  }

  @Proves(value = Rule.H1, pace = WAITS)
  static void noRenewalOutlivesARelease(Stage stage) throws Exception {
    DistributedLock lock = stage.lock(stage.shortTtl());
    throughout(
        stage.ttl().dividedBy(2),
        () ->
            lock.call(
                PATIENCE,
                lease -> {
                  lease.verify();
                  return true;
                }));
    stage.awaitNoLeftovers();
    for (int sample = 0; sample < 4; sample++) {
      Thread.sleep(stage.ttl().dividedBy(4).toMillis());
      assertEquals(0, stage.leftovers(), "leftovers after the last release");
    }
  }

  @Proves(value = Rule.H1, pace = ALONE)
  static void clientForgetsIdleNames(Stage stage) throws Exception {
    LockClient one = stage.client();
    LockClient other = stage.client();
    List<WeakReference<String>> names = new ArrayList<>();
    for (int i = 0; i < 30; i++) {
      // With a space it is not its own encoding, which a driver may keep in a bounded cache.
      String name = NAME + " " + i;
      names.add(new WeakReference<>(name));
      Lease lease = hold(one.lock(name));
      assertTrue(other.lock(name).tryAcquire(Duration.ofMillis(2)).isEmpty());
      lease.close();
    }
    // An idle thread may still refer to the last name that it worked on.
    Await.until(
        "the names are garbage",
        () -> {
          System.gc();
          return names.stream().filter(name -> name.get() != null).count() <= 5;
        });
  }
}
