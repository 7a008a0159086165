package dev.holdfast.bench;

import static dev.holdfast.bench.Crowd.PATIENCE;

import dev.holdfast.DistributedLock;
import dev.holdfast.Lease;
import dev.holdfast.LockClient;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;

/** What an operation costs beside few others and beside many, in a JVM of its own. */
final class FlatCosts {
  static final String HEADER =
      "| server | case | figures | small | large | ratio |\n|---|---|---|--:|--:|--:|";

  private static final Duration OUTLASTS_THE_RUN = Duration.ofHours(1);
  private static final Duration TTL_OF_THE_DYING = Duration.ofSeconds(5);

  /** With the default TTL, each client renews once in this time. */
  private static final Duration WINDOW = Duration.ofSeconds(5);

  private static final int SAMPLES = 9;
  private static final int ACQUISITIONS = 250;

  private final Store store;
  private final int port;
  private final Meter meter;

  FlatCosts(Store store, int port) throws IOException {
    this.store = store;
    this.port = port;
    meter = new Meter(store, port);
  }

  /** Prints table rows, and the same as progress. */
  public static void main(String[] args) {
    ScaleRun.Order order = ScaleRun.Order.parse(args);
    Jvm.runAndExit(
        () -> {
          FlatCosts costs = new FlatCosts(order.store(), order.port());
          for (ScaleCase each : order.cases()) {
            long start = System.nanoTime();
            String row = costs.row(each, each.large(order.store(), order.most()));
            System.out.println(row);
            System.err.printf("%s in %.0f s%n", row, secondsSince(start));
          }
        });
  }

  String row(ScaleCase which, int large) throws Exception {
    String sizes = String.format(Locale.ROOT, "%,d and %,d", which.small, large);
    String cells =
        Cost.cells(
            measure(which, which + "-small", which.small), measure(which, which + "-large", large));
    return "| %s | %s | %s |".formatted(store.label, which.label.formatted(sizes), cells);
  }

  private Cost measure(ScaleCase which, String name, int size) throws Exception {
    return switch (which) {
      case RELEASE -> release(name, size);
      case READER -> reader(name, size);
      case POLL -> poll(name, size);
      case IDLE -> idle(name, size);
      case SEMAPHORE -> semaphore(name, size);
      case DEAD_READERS -> deadReaders(name, size);
      case DEAD_WAITERS -> deadWaiters(name, size);
      case HELD, ASYNC_WAITERS, NAMES -> throw new IllegalArgumentException(which.name());
    };
  }

  private Cost release(String name, int holders) throws Exception {
    int permits = holders + 1;
    Crowd crowd = new Crowd(store, port, OUTLASTS_THE_RUN, holders);
    crowd.hold(holders - 1, client -> client.semaphore(name, permits));
    crowd.hold(1, client -> client.semaphore(name, permits + 1));
    crowd.die();
    try (LockClient client = connect(meter.port())) {
      List<Cost> samples = new ArrayList<>();
      while (samples.size() < SAMPLES) {
        Lease lease = client.semaphore(name, permits).acquire(PATIENCE);
        Cost before = meter.read();
        lease.close();
        samples.add(meter.read().since(before));
      }
      return Cost.median(samples);
    }
  }

  private Cost reader(String name, int readers) throws Exception {
    Crowd crowd = new Crowd(store, port, OUTLASTS_THE_RUN, readers);
    crowd.hold(readers, client -> client.sharedLock(name));
    crowd.die();
    try (LockClient client = connect(meter.port())) {
      List<Cost> samples = new ArrayList<>();
      while (samples.size() < SAMPLES) {
        Cost before = meter.read();
        Lease lease = client.sharedLock(name).acquire(PATIENCE);
        samples.add(meter.read().since(before));
        lease.close();
      }
      return Cost.median(samples);
    }
  }

  private Cost poll(String name, int others) throws Exception {
    Crowd crowd = new Crowd(store, port, OUTLASTS_THE_RUN, others);
    crowd.hold(1, client -> client.lock(name));
    crowd.ask(others - 1, client -> client.lock(name));
    awaitClaims(name, others);
    crowd.die();
    return waiting(name, 1, others);
  }

  private Cost idle(String name, int clients) throws Exception {
    Crowd holder = new Crowd(store, port, OUTLASTS_THE_RUN, 1);
    holder.hold(1, client -> client.lock(name));
    holder.die();
    return waiting(name, clients, 1);
  }

  /** Returns what a second costs while these clients wait behind the claims ahead. */
  private Cost waiting(String name, int clients, int ahead) throws Exception {
    try (Fleet fleet = new Fleet(Crowd.patient(store.urlForCosts(meter.port())), clients)) {
      List<CompletableFuture<Lease>> waits =
          fleet.clients.stream().map(client -> client.lock(name).acquireAsync(PATIENCE)).toList();
      awaitClaims(name, ahead + clients);
      // A new waiter still has its subscription or watch to set up.
      Thread.sleep(1000);
      Cost before = meter.read();
      long start = System.nanoTime();
      Thread.sleep(WINDOW.toMillis());
      Cost cost = meter.read().since(before).per(secondsSince(start));
      if (waits.stream().anyMatch(CompletableFuture::isDone)) {
        throw new IllegalStateException("A client stopped waiting for " + name);
      }
      return cost;
    }
  }

  private Cost semaphore(String name, int clients) throws Exception {
    ExecutorService threads = Executors.newCachedThreadPool();
    try (Fleet fleet = new Fleet(Crowd.patient(store.urlForCosts(meter.port())), clients)) {
      Semaphore acquisitions = new Semaphore(0);
      for (LockClient client : fleet.clients) {
        DistributedLock lock = client.semaphore(name, 3);
        var unused = threads.submit(() -> holdBrieflyForEver(lock, acquisitions));
      }
      // By the end of the first lap, all have joined the queue.
      take(acquisitions, clients);
      Cost before = meter.read();
      acquisitions.drainPermits();
      take(acquisitions, ACQUISITIONS);
      return meter.read().since(before).per(ACQUISITIONS + acquisitions.availablePermits());
    } finally {
      threads.shutdownNow();
    }
  }

  /** Ends when the client closes. */
  private static Void holdBrieflyForEver(DistributedLock lock, Semaphore acquisitions)
      throws InterruptedException {
    while (true) {
      Lease lease = lock.acquire();
      try (lease) {
        acquisitions.release();
        Thread.sleep(2);
      }
    }
  }

  private static void take(Semaphore acquisitions, int count) throws InterruptedException {
    if (!acquisitions.tryAcquire(count, PATIENCE.toSeconds(), TimeUnit.SECONDS)) {
      throw new IllegalStateException("The semaphore's clients have stopped");
    }
  }

  private Cost deadReaders(String name, int readers) throws Exception {
    Crowd crowd = new Crowd(store, port, TTL_OF_THE_DYING, readers);
    crowd.hold(readers, client -> client.sharedLock(name));
    return death(name, crowd, readers, () -> {});
  }

  /** A live holder releases once all the waiters have expired, so that they go in one sweep. */
  private Cost deadWaiters(String name, int waiters) throws Exception {
    try (LockClient holder = connect(port)) {
      Lease lease = holder.lock(name).acquire();
      Crowd crowd = new Crowd(store, port, TTL_OF_THE_DYING, waiters);
      crowd.ask(waiters, client -> client.lock(name));
      awaitClaims(name, 1 + waiters);
      return death(name, crowd, 1 + waiters, lease::close);
    }
  }

  /** Times an unrelated lock from the crowd's death until the waiter behind it has the name. */
  private Cost death(String name, Crowd crowd, int claims, Runnable afterTheTtl) throws Exception {
    try (LockClient heir = Crowd.patient(store.urlForCosts(port)).connect();
        LockClient bystander = connect(port)) {
      CompletableFuture<Lease> next = heir.lock(name).acquireAsync(PATIENCE);
      awaitClaims(name, claims + 1);
      DistributedLock unrelated = bystander.lock("unrelated");
      unrelated.acquire().close();
      crowd.die();
      long diedAt = System.nanoTime();
      CompletableFuture<Void> expired =
          CompletableFuture.runAsync(
              afterTheTtl,
              CompletableFuture.delayedExecutor(
                  TTL_OF_THE_DYING.toMillis(), TimeUnit.MILLISECONDS));
      // The dead clients, which share this JVM, are busy closing at first. Nothing expires so soon.
      Thread.sleep(TTL_OF_THE_DYING.toMillis() / 2);
      return meter.withLargestRequest(
          () -> {
            double stall = longestAcquisition(unrelated, next);
            double untilNext = secondsSince(diedAt);
            expired.join();
            next.join().close();
            return Cost.NONE.and("next holder, s", untilNext).and("stall, ms", stall * 1e3);
          });
    }
  }

  private static double longestAcquisition(DistributedLock lock, CompletableFuture<?> until)
      throws InterruptedException {
    double longest = 0;
    while (!until.isDone()) {
      long start = System.nanoTime();
      lock.acquire().close();
      longest = Math.max(longest, secondsSince(start));
      Thread.sleep(1);
    }
    return longest;
  }

  /** Its client is gone before anything is measured. */
  private void awaitClaims(String name, int count) throws InterruptedException {
    try (LockClient inspector = connect(port)) {
      long start = System.nanoTime();
      for (int found; (found = inspector.inspect(name).size()) != count; ) {
        if (secondsSince(start) > PATIENCE.toSeconds()) {
          throw new IllegalStateException(name + " has " + found + " claims, not " + count);
        }
        // Reading a long queue is dear, and would slow those who join it.
        Thread.sleep(20 + found / 20);
      }
    }
  }

  /** Returns a client that has no renewal to send. */
  private LockClient connect(int toPort) {
    return Crowd.patient(store.urlForCosts(toPort)).ttl(OUTLASTS_THE_RUN).connect();
  }

  private static double secondsSince(long start) {
    return (System.nanoTime() - start) / 1e9;
  }
}
