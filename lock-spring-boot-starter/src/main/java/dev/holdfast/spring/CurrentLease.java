package dev.holdfast.spring;

import dev.holdfast.Lease;
import dev.holdfast.spi.Names;

/**
 * Gives a {@link Locked} method, and the code that it calls on its thread, the lease. No method
 * does I/O. The lease may be passed to other threads; leave closing it to the annotation.
 */
public final class CurrentLease {
  private CurrentLease() {}

  /**
   * Returns the lease of the innermost {@link Locked} call on this thread.
   *
   * @throws IllegalStateException if there is none
   */
  public static Lease get() {
    return ThreadHolds.runningLeases().stream().findFirst().orElseThrow(() -> notHeld("a lock"));
  }

  /**
   * Returns the lease of the {@link Locked} call on this thread that holds this lock. Unlike {@link
   * #get()}, it also exposes a self-call that was made under another lock.
   *
   * @param name the lock's full name, which is {@code name:key} if it has a key
   * @throws IllegalStateException if there is none
   */
  public static Lease get(String name) {
    return ThreadHolds.runningLeases().stream()
        .filter(lease -> lease.name().equals(name))
        .findFirst()
        .orElseThrow(() -> notHeld("the lock " + Names.encode(name)));
  }

  private static IllegalStateException notHeld(String lock) {
    return new IllegalStateException(
        "No @Locked call on this thread holds "
            + lock
            + ". A call from the same object bypasses Spring's proxy and takes no lock");
  }
}
