package dev.holdfast.examples.tickets;

import dev.holdfast.DistributedLock;
import dev.holdfast.LockClient;
import java.time.Duration;
import java.util.concurrent.CompletionService;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorCompletionService;
import java.util.concurrent.Executors;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.logging.LogManager;

/** A JVM with several {@link Seller} threads. Arguments: the locking, the lock's name, the TTL. */
final class SellerProcess {
  static final int THREADS = 4;

  private interface Selling {
    void run(Seller seller) throws InterruptedException;
  }

  private SellerProcess() {}

  public static void main(String[] args) throws InterruptedException {
    LogManager.getLogManager().reset(); // The etcd driver logs there.
    // A seller that waits for the lock would not notice that the office was killed.
    ProcessHandle office = ProcessHandle.current().parent().orElseThrow();
    var unused = office.onExit().thenRun(() -> System.exit(1));
    try {
      if (Locking.valueOf(args[0]) == Locking.JVM_ONLY) {
        Lock lock = new ReentrantLock();
        onAllThreads(seller -> seller.sellUnderJvmLock(lock));
      } else {
        String url = System.getenv("HOLDFAST_URL"); // All that differs between backends.
        Duration ttl = Duration.parse(args[2]);
        try (LockClient locks = LockClient.builder().url(url).ttl(ttl).connect()) {
          DistributedLock lock = locks.lock(args[1]);
          onAllThreads(seller -> seller.sellUnderHoldfast(lock));
        }
      }
    } catch (ExecutionException | RuntimeException failure) {
      System.out.println("failed " + failure.getMessage());
      System.exit(1);
    }
    System.exit(0);
  }

  private static void onAllThreads(Selling selling)
      throws InterruptedException, ExecutionException {
    RemoteStock stock = new RemoteStock();
    stock.awaitOpening();
    CompletionService<Boolean> threads =
        new ExecutorCompletionService<>(Executors.newFixedThreadPool(THREADS));
    for (int i = 0; i < THREADS; i++) {
      var unused =
          threads.submit(
              () -> {
                selling.run(new Seller(stock));
                return true;
              });
    }
    for (int i = 0; i < THREADS; i++) {
      threads.take().get();
    }
  }
}
