package dev.holdfast.redis;

import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.holdfast.Lease;
import dev.holdfast.LockClient;
import dev.holdfast.LockLostException;
import dev.holdfast.tck.Await;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;

/** Clients that take one lock in turn and check exclusion and token order, until closed. */
final class Load implements AutoCloseable {
  private static final int CLIENTS = 3;

  private final ExecutorService threads = Executors.newFixedThreadPool(CLIENTS);
  private final List<Future<?>> runs = new ArrayList<>();
  private final boolean mayLoseGrants;
  private final AtomicLong[] grants =
      Stream.generate(AtomicLong::new).limit(CLIENTS).toArray(AtomicLong[]::new);
  private volatile boolean closed;
  private Lease latest;

  /**
   * If it {@code mayLoseGrants}, leases may overlap, and only each client's own tokens must rise.
   */
  Load(String url, String name, boolean mayLoseGrants) {
    this.mayLoseGrants = mayLoseGrants;
    for (AtomicLong count : grants) {
      runs.add(threads.submit(() -> run(url, name, count)));
    }
    awaitProgress();
  }

  private Void run(String url, String name, AtomicLong count) throws InterruptedException {
    try (LockClient locks = LockClient.connect(url)) {
      long previous = 0;
      while (!closed) {
        try (Lease lease = locks.lock(name).acquire(Duration.ofMinutes(2))) {
          assertTrue(lease.token() > previous);
          previous = lease.token();
          enter(lease);
          Thread.sleep(5);
          count.incrementAndGet();
        } catch (LockLostException e) {
          if (!mayLoseGrants) {
            throw e;
          }
        }
      }
    }
    return null;
  }

  private synchronized void enter(Lease lease) {
    if (latest != null && !mayLoseGrants) {
      assertFalse(latest.isValid(), "two valid leases");
      assertTrue(lease.token() > latest.token(), "tokens must rise");
    }
    latest = lease;
  }

  /** Waits until every client has had the lock again. */
  void awaitProgress() {
    for (AtomicLong count : grants) {
      long before = count.get();
      Await.until(
          "each client gets the lock",
          () -> count.get() > before + 2 || runs.stream().anyMatch(Future::isDone));
    }
  }

  @Override
  public void close() {
    closed = true;
    threads.shutdown();
    for (Future<?> run : runs) {
      assertDoesNotThrow(() -> run.get(30, TimeUnit.SECONDS));
    }
  }
}
