package dev.holdfast.engine;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.holdfast.Election;
import dev.holdfast.Lease;
import dev.holdfast.LockLostException;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A thread that runs a task under a lock, again and again. */
final class Campaign implements Election {
  private static final Logger LOG = LoggerFactory.getLogger(Campaign.class);

  /** Keeps a task that ends or fails at once from spinning on the store. */
  private static final long MILLIS_BETWEEN_TERMS = 100;

  private static final long MILLIS_AFTER_FAILURE = 1000;

  private final Engine engine;
  private final NamedLock lock;
  private final Task task;
  private final Thread thread;
  private final CountDownLatch stopped = new CountDownLatch(1);
  private final Runnable stop = this::stop;
  private volatile @Nullable Lease term;

  Campaign(Engine engine, NamedLock lock, Task task) {
    this.engine = engine;
    this.lock = lock;
    this.task = task;
    thread = engine.scheduler.newThread("election", this::run);
  }

  Campaign start() {
    engine.closeHooks.add(stop);
    thread.start();
    return this;
  }

  private void run() {
    try {
      while (isWanted()) {
        long pause = serveOneTerm() ? MILLIS_BETWEEN_TERMS : MILLIS_AFTER_FAILURE;
        // The task may have set the flag again after a loss. A stop shows in the latch.
        Thread.interrupted();
        try {
          boolean unused = stopped.await(pause, MILLISECONDS);
        } catch (InterruptedException stopping) {
          LOG.debug("The campaign for lock {} was interrupted between terms", lock);
        }
      }
    } finally {
      engine.closeHooks.remove(stop);
    }
  }

  /** Returns false if the term failed for another reason than a loss or a stop. */
  private boolean serveOneTerm() {
    try {
      return lock.call(Duration.ofNanos(Nanos.FOREVER), this::lead);
    } catch (Exception | Error failure) {
      // A loss is logged where it is found, and it surfaces here as an interrupt or on closing.
      boolean lost =
          term instanceof EngineLease lease
              && lease.loss() != null
              && (failure instanceof InterruptedException || failure instanceof LockLostException);
      if (!lost && isWanted()) {
        LOG.warn("A term as leader on lock {} failed; campaigning again", lock, failure);
      }
      return lost;
    } finally {
      term = null;
    }
  }

  private boolean lead(Lease lease) throws Exception {
    term = lease;
    if (isWanted()) {
      task.lead(lease);
    }
    return true;
  }

  private boolean isWanted() {
    return stopped.getCount() > 0 && !engine.isClosed();
  }

  private void stop() {
    stopped.countDown();
    thread.interrupt();
  }

  @Override
  public boolean isLeader() {
    Lease lease = term;
    return lease != null && lease.isValid();
  }

  @Override
  public void close() {
    stop();
    if (!thread.equals(Thread.currentThread())) {
      try {
        thread.join();
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
      }
    }
  }
}
