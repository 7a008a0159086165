package dev.holdfast;

import java.time.Instant;
import java.util.Optional;

/**
 * An immutable snapshot of one holder or waiter in the store. One claim stands for all of a
 * client's exclusive waiters on a name. Its texts come from the store, so escape them for a
 * terminal.
 */
public interface ClaimInfo {
  /** The {@link #limit()} of a shared claim. */
  int SHARED = Integer.MAX_VALUE;

  /** Returns the lock's name. */
  String name();

  /** Returns the id that {@link LockClient#forceRelease} takes. */
  String id();

  /** Tells whether the claim holds the lock, rather than waits for it. */
  boolean held();

  /** Returns 1 for an exclusive claim, the permits for a semaphore, or {@link #SHARED}. */
  int limit();

  /** Returns {@code host:pid} or {@code host:pid:clientName}; empty for another tool's claim. */
  String owner();

  /** Returns when the claim was made, if the store knows. For display only: clocks differ. */
  Optional<Instant> since();

  /** Tells whether the claim goes away when its owner dies; another tool's may not. */
  boolean expires();
}
