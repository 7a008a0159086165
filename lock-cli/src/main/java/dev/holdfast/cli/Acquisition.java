package dev.holdfast.cli;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.holdfast.BackendUnavailableException;
import dev.holdfast.DistributedLock;
import dev.holdfast.Lease;
import dev.holdfast.LockClient;
import dev.holdfast.LockTimeoutException;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;

/** Waits for a lock until a signal comes, and tells a person at a terminal who has it. */
final class Acquisition {
  private static final long POLL_MILLIS = 50;

  private final LockClient locks;
  private final String name;
  private final StopSignal signal;

  Acquisition(LockClient locks, String name, StopSignal signal) {
    this.locks = locks;
    this.name = name;
    this.signal = signal;
  }

  /** Returns nothing if the wait ended or a signal came. */
  Optional<Lease> take(DistributedLock lock, Duration wait) throws InterruptedException {
    if (signal.received()) {
      return Optional.empty();
    }
    if (!Terminal.isWatched()) {
      return await(lock, wait);
    }
    long startedAt = System.nanoTime();
    try {
      Optional<Lease> lease = lock.tryAcquire();
      if (lease.isPresent()) {
        return lease;
      }
      String holders = Claims.heldBy(locks.inspect(name), Instant.now());
      Terminal.say("'" + name + "' is " + holders + (wait.isZero() ? "" : "; waiting"));
      if (wait.isZero()) {
        return Optional.empty();
      }
    } catch (BackendUnavailableException outage) {
      // The wait below rides it out or reports it, as it does with no terminal.
    }
    return await(lock, wait.minusNanos(System.nanoTime() - startedAt));
  }

  private Optional<Lease> await(DistributedLock lock, Duration wait) throws InterruptedException {
    CompletableFuture<Lease> attempt = lock.acquireAsync(wait);
    while (!signal.received()) {
      try {
        return Optional.of(attempt.get(POLL_MILLIS, MILLISECONDS));
      } catch (TimeoutException stillWaiting) {
        // Look for a signal again.
      } catch (ExecutionException failure) {
        if (failure.getCause() instanceof LockTimeoutException) {
          return Optional.empty();
        }
        throw failure.getCause() instanceof RuntimeException cause
            ? cause
            : new IllegalStateException(failure.getCause());
      }
    }
    return Optional.empty(); // Closing the client ends the attempt.
  }
}
