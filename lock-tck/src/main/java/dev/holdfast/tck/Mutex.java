package dev.holdfast.tck;

import static dev.holdfast.tck.Await.PATIENCE;
import static dev.holdfast.tck.Expect.resultOf;
import static dev.holdfast.tck.Stage.NAME;
import static dev.holdfast.tck.Stage.NO_TURNS;

import dev.holdfast.DistributedLock;
import dev.holdfast.Lease;
import dev.holdfast.LockClient;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Lock;

/** Everything in the API that can act as an exclusive lock on {@link Stage#NAME}. */
enum Mutex {
  LOCK,
  WITHOUT_TURNS,
  SEMAPHORE_OF_ONE,
  ALL_OF_ONE_NAME,
  ALL_OF_TWO_NAMES,
  LOCK_VIEW,
  WRITE_SIDE;

  /** A lease, with the way to give it back. */
  record Held(Lease lease, Expect.Action release) {}

  /** One client's access to the mutex. Each acquisition is its own owner. */
  @FunctionalInterface
  interface Contender {
    Optional<Held> tryTake(Duration wait) throws Exception;

    default Held take() throws Exception {
      return tryTake(PATIENCE).orElseThrow(() -> new AssertionError("the lock did not come free"));
    }
  }

  /** Returns the setting that the client given to {@link #of} needs. */
  Stage.Tuning tuning() {
    return this == WITHOUT_TURNS ? NO_TURNS : builder -> builder;
  }

  Contender of(Stage stage, LockClient client) {
    return switch (this) {
      case LOCK, WITHOUT_TURNS -> leasing(client.lock(NAME));
      case SEMAPHORE_OF_ONE -> leasing(client.semaphore(NAME, 1));
      case ALL_OF_ONE_NAME -> leasing(client.lockAll(List.of(NAME)));
      case ALL_OF_TWO_NAMES -> leasing(client.lockAll(List.of(NAME + "-too", NAME)));
      case LOCK_VIEW -> viewing(stage, client, client.lock(NAME).asLock());
      case WRITE_SIDE -> viewing(stage, client, client.readWriteLock(NAME).writeLock());
    };
  }

  Contender ofNewClient(Stage stage) {
    return of(stage, stage.client(tuning()));
  }

  private static Contender leasing(DistributedLock lock) {
    return wait -> lock.tryAcquire(wait).map(lease -> new Held(lease, lease::close));
  }

  /** A view belongs to a thread, so each acquisition gets one that stays until the release. */
  private static Contender viewing(Stage stage, LockClient client, Lock view) {
    return wait -> {
      CompletableFuture<Lease> granted = new CompletableFuture<>();
      CountDownLatch done = new CountDownLatch(1);
      Task<Boolean> owner =
          stage.spawnAction(
              () -> {
                if (view.tryLock(wait.toNanos(), TimeUnit.NANOSECONDS)) {
                  try {
                    granted.complete(client.lock(NAME).asLock().lease());
                    done.await();
                  } finally {
                    view.unlock();
                  }
                }
              });
      resultOf(CompletableFuture.anyOf(granted, owner.future()), wait.plus(PATIENCE));
      if (!granted.isDone()) {
        return Optional.empty();
      }
      Expect.Action release =
          () -> {
            done.countDown();
            owner.result();
          };
      return Optional.of(new Held(granted.join(), release));
    };
  }
}
