package dev.holdfast.tck;

import static dev.holdfast.tck.Await.PATIENCE;
import static dev.holdfast.tck.Stage.MOMENT;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.holdfast.DistributedLock;
import dev.holdfast.Lease;
import dev.holdfast.LockLostException;
import dev.holdfast.LossCause;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** The assertions that checks share. */
final class Expect {
  /** Added to each time limit of the contract, for a machine that is slow to schedule threads. */
  static final Duration ALLOWANCE = Duration.ofSeconds(2);

  private static final long MILLIS_BETWEEN_SAMPLES = 50;

  /** Code that a check runs. */
  @FunctionalInterface
  interface Action {
    void run() throws Exception;
  }

  private Expect() {}

  /** Acquires a lock that is free, or soon will be. */
  static Lease hold(DistributedLock lock) throws InterruptedException {
    return holdWithin(PATIENCE, lock);
  }

  /** Acquires a lock that must come free within this time. */
  static Lease holdWithin(Duration limit, DistributedLock lock) throws InterruptedException {
    return lock.tryAcquire(limit.plus(ALLOWANCE))
        .orElseThrow(
            () -> new AssertionError(lock + " did not come free in " + limit.toMillis() + " ms"));
  }

  static void assertTaken(DistributedLock lock) {
    assertTrue(lock.tryAcquire().isEmpty(), () -> lock + " was granted while another held it");
  }

  static void assertFree(DistributedLock lock) {
    lock.tryAcquire().orElseThrow(() -> new AssertionError(lock + " is still taken")).close();
  }

  /** Asserts that a lease, whose claim is gone, says so when asked. */
  static void assertLost(Lease lease) {
    assertThrows(LockLostException.class, lease::verify, "verify() on a lost lease");
    assertFalse(lease.isValid(), "a lost lease is valid");
  }

  static CompletableFuture<LossCause> lossOf(Lease lease) {
    CompletableFuture<LossCause> loss = new CompletableFuture<>();
    lease.onLost(loss::complete);
    return loss;
  }

  static void assertRising(List<Long> tokens) {
    assertTrue(tokens.size() > 1, "too few tokens to compare");
    for (int i = 1; i < tokens.size(); i++) {
      assertTrue(
          tokens.get(i) > tokens.get(i - 1),
          "token " + tokens.get(i) + " came after token " + tokens.get(i - 1));
    }
  }

  /** Blocks for a future's result, and throws what it failed with. */
  static <T> T resultOf(Future<T> future) throws Exception {
    return resultOf(future, PATIENCE);
  }

  static <T> T resultOf(Future<T> future, Duration limit) throws Exception {
    try {
      return future.get(limit.plus(ALLOWANCE).toNanos(), TimeUnit.NANOSECONDS);
    } catch (ExecutionException wrapper) {
      throw unwrap(wrapper);
    } catch (TimeoutException late) {
      throw new AssertionError("no result within " + limit.toMillis() + " ms", late);
    }
  }

  static <T extends Throwable> T failureOf(Class<T> type, Future<?> future) {
    return assertThrows(type, () -> resultOf(future));
  }

  /** Asserts that a waiter is not let in during the next moment. */
  static void assertStaysPending(Future<?> waiter) throws Exception {
    throughout(MOMENT, () -> assertFalse(waiter.isDone(), () -> "the wait ended early: " + waiter));
  }

  /** Asserts that an action ends within a limit. */
  static void within(Duration limit, Action action) throws Exception {
    long start = System.nanoTime();
    action.run();
    Duration took = Duration.ofNanos(System.nanoTime() - start);
    assertTrue(
        took.compareTo(limit.plus(ALLOWANCE)) <= 0,
        () -> "took " + took.toMillis() + " ms, where the limit is " + limit.toMillis() + " ms");
  }

  /** Repeats an assertion until this time has passed, and once after that. */
  static void throughout(Duration time, Action assertion) throws Exception {
    long start = System.nanoTime();
    while (System.nanoTime() - start < time.toNanos()) {
      assertion.run();
      Thread.sleep(MILLIS_BETWEEN_SAMPLES);
    }
    assertion.run();
  }

  /** Returns the exception inside a wrapper, or throws the error inside it. */
  static Exception unwrap(Exception wrapper) {
    if (wrapper.getCause() instanceof Error error) {
      throw error;
    }
    return wrapper.getCause() instanceof Exception cause ? cause : wrapper;
  }
}
