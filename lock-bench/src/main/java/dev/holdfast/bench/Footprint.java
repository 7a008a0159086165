package dev.holdfast.bench;

import com.sun.management.UnixOperatingSystemMXBean;
import dev.holdfast.DistributedLock;
import dev.holdfast.Lease;
import dev.holdfast.LockClient;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import redis.clients.jedis.Jedis;

/**
 * What many locks, waiters and names cost one client, in a JVM of its own. It prints table rows.
 */
final class Footprint {
  static final String HEADER =
      "| server | load | threads | open files and sockets | heap each, bytes | result |\n"
          + "|---|---|--:|--:|--:|---|";

  private static final Duration TTL = Duration.ofSeconds(6);
  private static final Duration WAIT = Duration.ofMinutes(5);
  private static final int BATCH = 1_000;

  private final Store store;
  private final int port;
  private boolean warmingUp = true;

  private Footprint(Store store, int port) {
    this.store = store;
    this.port = port;
  }

  public static void main(String[] args) {
    ScaleRun.Order order = ScaleRun.Order.parse(args);
    Footprint footprint = new Footprint(order.store(), order.port());
    Jvm.runAndExit(
        () -> {
          for (ScaleCase each : order.cases()) {
            System.err.printf("%s: %s%n", order.store().label, each.label);
            footprint.measure(each, each.large(order.store(), order.most()));
          }
        });
  }

  private void measure(ScaleCase which, int large) throws InterruptedException {
    if (which == ScaleCase.HELD) {
      try (LockClient locks = connect("")) {
        warmingUp = true;
        holdLocks(locks, which.small, 0);
        warmingUp = false;
        holdLocks(locks, which.small, 0);
        holdLocks(locks, large, 3);
      }
    } else if (which == ScaleCase.ASYNC_WAITERS) {
      queueWaiters("", which.label, which.small, large);
      if (store == Store.REDIS) {
        // With no turns each waiter is a claim of its own, so this is the store's queue at work.
        queueWaiters("turn=0", which.label + ", turn=0", which.small, large);
      }
    } else if (store == Store.REDIS) {
      try (LockClient locks = connect("turn=0")) {
        warmingUp = false;
        cycleNames(locks, which.small, large);
      }
    }
  }

  private LockClient connect(String options) {
    return LockClient.builder().url(Store.withOptions(store.url(port), options)).ttl(TTL).connect();
  }

  private void holdLocks(LockClient locks, int count, int ttls) throws InterruptedException {
    long heapBefore = heap();
    List<Lease> leases =
        joinAll(
            IntStream.range(0, count)
                .mapToObj(i -> locks.lock("held-" + i).acquireAsync(WAIT))
                .toList());
    Thread.sleep(TTL.multipliedBy(ttls).toMillis());
    long valid = leases.stream().filter(Lease::isValid).count();
    String result = String.format(Locale.ROOT, "%,d valid", valid);
    print(
        count,
        ScaleCase.HELD.label,
        usage(heapBefore, count),
        ttls == 0 ? result : result + " after " + ttls + " TTLs of " + TTL.toSeconds() + " s");
    // Closing throws if the store no longer had a claim.
    joinAll(leases.stream().map(Lease::closeAsync).toList());
  }

  private void queueWaiters(String options, String load, int few, int many)
      throws InterruptedException {
    try (LockClient locks = connect(options)) {
      warmingUp = true;
      queueWaiters(locks, many, load);
      warmingUp = false;
      queueWaiters(locks, few, load);
      queueWaiters(locks, many, load);
    }
  }

  private void queueWaiters(LockClient locks, int count, String load) throws InterruptedException {
    DistributedLock lock = locks.lock("awaited");
    Lease holder = lock.acquire();
    long heapBefore = heap();
    List<CompletableFuture<Void>> served =
        IntStream.range(0, count)
            .mapToObj(i -> lock.acquireAsync(WAIT).thenAccept(Lease::close))
            .toList();
    // Async attempts on a name reach the store in order, so this one's answer comes after theirs.
    lock.acquireAsync(Duration.ZERO).handle((lease, refused) -> lease).join();
    String usage = usage(heapBefore, count);
    long start = System.nanoTime();
    holder.close();
    joinAll(served);
    long microsEach = (System.nanoTime() - start) / 1000 / count;
    print(count, load, usage, microsEach + " µs per acquisition");
  }

  private void cycleNames(LockClient locks, int warmUp, int names) {
    cycle(locks, 0, warmUp);
    try (Jedis redis = new Jedis(Store.HOST, port)) {
      long heapBefore = heap();
      double redisBefore = Store.sum("used_memory:(\\d+)", redis.info("memory"));
      cycle(locks, warmUp, warmUp + names);
      String result =
          String.format(
              Locale.ROOT,
              "heap %+,d KB, Redis %+,.0f KB, keys left: %d",
              (heap() - heapBefore) / 1024,
              (Store.sum("used_memory:(\\d+)", redis.info("memory")) - redisBefore) / 1024,
              redis.dbSize());
      print(names, ScaleCase.NAMES.label, usage(heapBefore, names), result);
    }
  }

  private static void cycle(LockClient locks, int from, int to) {
    for (int first = from; first < to; first += BATCH) {
      joinAll(
          IntStream.range(first, Math.min(first + BATCH, to))
              .mapToObj(
                  i -> locks.lock("name-" + i).acquireAsync(WAIT).thenCompose(Lease::closeAsync))
              .toList());
    }
  }

  private static <T> List<T> joinAll(List<CompletableFuture<T>> futures) {
    return futures.stream().map(CompletableFuture::join).toList();
  }

  private static String usage(long heapBefore, int count) {
    var system = (UnixOperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean();
    long jars = System.getProperty("java.class.path").chars().filter(c -> c == ':').count();
    return Thread.activeCount()
        + " | "
        + (system.getOpenFileDescriptorCount() - jars)
        + " | "
        + (heap() - heapBefore) / count;
  }

  private static long heap() {
    System.gc();
    return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
  }

  private void print(int count, String load, String usage, String result) {
    if (!warmingUp) {
      System.out.printf(
          Locale.ROOT, "| %s | %,d %s | %s | %s |%n", store.label, count, load, usage, result);
    }
  }
}
