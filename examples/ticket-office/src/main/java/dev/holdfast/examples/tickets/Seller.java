package dev.holdfast.examples.tickets;

import dev.holdfast.DistributedLock;
import dev.holdfast.Lease;
import dev.holdfast.LockLostException;
import java.util.concurrent.locks.Lock;

/** One thread that sells tickets until none is left. */
final class Seller {
  private static final long NO_TOKEN = 0;

  private final RemoteStock stock;
  private boolean soldOut;

  Seller(RemoteStock stock) {
    this.stock = stock;
  }

  /** Wrong: this lock keeps out the other threads of this JVM, but no other process. */
  void sellUnderJvmLock(Lock lock) throws InterruptedException {
    while (!soldOut) {
      lock.lock();
      try {
        sellOne(NO_TOKEN);
      } finally {
        lock.unlock();
      }
    }
  }

  /** Right: one seller at a time, whichever process it is in. */
  void sellUnderHoldfast(DistributedLock lock) throws InterruptedException {
    while (!soldOut) {
      try (Lease lease = lock.acquire()) {
        if (!sellOne(lease.token())) {
          lease.verify(); // The stock has seen a newer token, so this lease must be lost.
          throw new IllegalStateException("two sellers held the lock at once");
        }
      } catch (LockLostException lost) {
        // This seller stalled past its lease. The token kept the stock safe, so queue again.
      }
    }
  }

  /** Reads, modifies and writes the stock. Returns false if the stock refused the token. */
  private boolean sellOne(long token) throws InterruptedException {
    int left = stock.read(token);
    if (left == 0) {
      soldOut = true;
      return true;
    }
    Thread.sleep(1); // The customer pays.
    return stock.write(token, left - 1);
  }
}
