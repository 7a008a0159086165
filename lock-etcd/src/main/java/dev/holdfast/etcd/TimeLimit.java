package dev.holdfast.etcd;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.holdfast.BackendUnavailableException;
import dev.holdfast.spi.StoreContext;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;

/** The time that one call to the store may take, over all of its requests. */
final class TimeLimit {
  private static final Duration SHORTEST_LEASE = Duration.ofSeconds(1);

  private final StoreContext context;
  private final Transport transport;

  /** On the real clock, not the context's, since it bounds real waits. */
  private final long start = System.nanoTime();

  TimeLimit(StoreContext context, Transport transport) {
    this.context = context;
    this.transport = transport;
  }

  /**
   * Returns how long an answer may take before it is overdue. Leaving a silent member takes twice
   * this, which has to fit well within both a request and a lease.
   */
  static Duration patience(StoreContext context) {
    Duration lease = Collections.max(List.of(context.ttl(), SHORTEST_LEASE));
    return Collections.min(List.of(lease.dividedBy(10), context.timeout().dividedBy(6)));
  }

  <T> T await(CompletableFuture<T> answer) {
    return await(answer, () -> {});
  }

  /** Waits through interrupts, and keeps the flag. It throws the errors of the SPI. */
  <T> T await(CompletableFuture<T> answer, Runnable whenOverdue) {
    long patience = patience(context).toNanos();
    boolean interrupted = false;
    try {
      while (true) {
        try {
          return answer.get(Math.min(patience, nanosLeft()), NANOSECONDS);
        } catch (InterruptedException e) {
          interrupted = true;
        } catch (ExecutionException failed) {
          throw Errors.translate(requireNonNull(failed.getCause()));
        } catch (TimeoutException overdue) {
          transport.overdue();
          check();
          whenOverdue.run();
        }
      }
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  /** Throws if the time is up. */
  void check() {
    if (nanosLeft() <= 0) {
      throw new BackendUnavailableException(
          "etcd did not answer within " + context.timeout().toMillis() + " ms");
    }
  }

  private long nanosLeft() {
    return context.timeout().toNanos() - (System.nanoTime() - start);
  }
}
