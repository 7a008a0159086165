package dev.holdfast.spi;

import java.time.Duration;
import java.util.Set;

/** A store that is configured but not yet connected. One backend may serve several clients. */
@FunctionalInterface
public interface Backend {
  /**
   * Opens the store for one client. It must not wait for a server, nor fail because one is down.
   */
  ClaimStore open(StoreContext context);

  /** Returns what the store supports beyond the exclusive lock. The client refuses the rest. */
  default Set<Capability> capabilities() {
    return Set.of();
  }

  /**
   * Tells whether the store, set up as the backend's documentation says, still has every grant and
   * renewal that it acknowledged after its servers crash and start again (rule X5). Tokens must
   * keep rising either way. The test kit holds a backend to this; the client does not read it. No
   * I/O.
   */
  default boolean grantsSurviveCrash() {
    return false;
  }

  /**
   * Returns the option {@code turn} for clients that do not set it, in whole milliseconds up to a
   * minute. A longer turn means fewer hand-overs between clients, and longer waits. No I/O.
   */
  default Duration defaultTurn() {
    return Duration.ofMillis(5);
  }
}
