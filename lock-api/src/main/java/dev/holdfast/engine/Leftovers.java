package dev.holdfast.engine;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Ended claims that may still be in the store. A new attempt on their name removes them first, so
 * that a client never takes its own dead claim for a rival. Failed removals that nobody waits for
 * are retried one at a time, so that an outage costs the same however many there are.
 *
 * <p>Lines call it under their monitors, so it never calls a line under its own.
 */
final class Leftovers {
  private static final long PAUSE_AFTER_FAILURE_NANOS = MILLISECONDS.toNanos(50);

  private final Scheduler scheduler;
  private final Map<String, Set<Ticket>> byKey = new HashMap<>();
  private final Set<BooleanSupplier> retries = new LinkedHashSet<>();
  private volatile boolean any;
  private boolean retrying;

  Leftovers(Scheduler scheduler) {
    this.scheduler = scheduler;
  }

  synchronized void add(Ticket ended) {
    byKey.computeIfAbsent(ended.claim.key(), key -> new LinkedHashSet<>(2)).add(ended);
    any = true;
  }

  void remove(Ticket gone) {
    if (any) {
      synchronized (this) {
        byKey.computeIfPresent(
            gone.claim.key(), (key, ended) -> ended.remove(gone) && ended.isEmpty() ? null : ended);
        any = !byKey.isEmpty();
      }
    }
  }

  @Nullable Ticket firstOn(String key) {
    if (!any) {
      return null;
    }
    synchronized (this) {
      Set<Ticket> ended = byKey.get(key);
      return ended == null ? null : ended.iterator().next();
    }
  }

  /** Queues a retry, which tells whether the store answered it. */
  synchronized Scheduler.Timer retryInTurn(BooleanSupplier retry) {
    retries.add(retry);
    if (!retrying) {
      retrying = true;
      resumeAfterPause();
    }
    return () -> cancel(retry);
  }

  private synchronized void cancel(BooleanSupplier retry) {
    retries.remove(retry);
  }

  private void resumeAfterPause() {
    scheduler.after(PAUSE_AFTER_FAILURE_NANOS, () -> scheduler.io(this::retryUntilOneFails));
  }

  private void retryUntilOneFails() {
    for (BooleanSupplier retry = next(); retry != null; retry = next()) {
      if (!retry.getAsBoolean()) {
        resumeAfterPause();
        return;
      }
    }
  }

  private synchronized @Nullable BooleanSupplier next() {
    Iterator<BooleanSupplier> oldest = retries.iterator();
    retrying = oldest.hasNext();
    if (!retrying) {
      return null;
    }
    BooleanSupplier retry = oldest.next();
    oldest.remove();
    return retry;
  }
}
