package dev.holdfast.engine;

import dev.holdfast.spi.ClaimEvents;
import dev.holdfast.spi.StoreContext;
import java.time.Duration;

/** The engine as a store sees it. */
record EngineContext(Settings settings, String clientId, Scheduler scheduler, ClaimEvents events)
    implements StoreContext {
  /** Clocks may differ in speed by one part in this many. */
  private static final int DRIFT_DIVISOR = 50;

  /** Covers servers that count in milliseconds, and the time to tell the holder. */
  private static final long FIXED_MARGIN_NANOS = 20_000_000;

  @Override
  public String namespace() {
    return settings.namespace();
  }

  @Override
  public Duration ttl() {
    return settings.ttl();
  }

  @Override
  public Duration timeout() {
    return settings.timeout();
  }

  @Override
  public String owner() {
    return settings.owner();
  }

  @Override
  public long nanoTime() {
    return scheduler.nanoTime();
  }

  @Override
  public long deadline(long sentAt, Duration grantedTtl) {
    long ttl = Nanos.of(grantedTtl);
    return sentAt + ttl - ttl / DRIFT_DIVISOR - FIXED_MARGIN_NANOS;
  }

  @Override
  public Thread newThread(String role, Runnable task) {
    return scheduler.newThread(role, task);
  }
}
