package dev.holdfast.tck;

import dev.holdfast.spi.Claim;
import dev.holdfast.spi.ClaimEvents;
import dev.holdfast.spi.ClaimStore;
import dev.holdfast.spi.StoreContext;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Stands in for the engine in a backend's own tests of its {@link ClaimStore}: nothing renews or
 * polls unless the test does, and the store's news is recorded. Thread-safe; no method blocks.
 */
public final class ManualContext implements StoreContext {
  private final Map<String, Long> grants = new ConcurrentHashMap<>();
  private final Set<String> hints = ConcurrentHashMap.newKeySet();
  private final String clientId = UUID.randomUUID().toString().replace("-", "").substring(12);
  private final AtomicLong claims = new AtomicLong();
  private final AtomicLong skippedNanos = new AtomicLong();
  private final String namespace;
  private final Duration ttl;
  private final Duration timeout;

  /** Makes a client whose TTL and timeout outlast a test. */
  public ManualContext(String namespace) {
    this(namespace, Duration.ofMinutes(5), Duration.ofMinutes(1));
  }

  /** Makes a client with these settings. Its deadlines have no margin for drift. */
  public ManualContext(String namespace, Duration ttl, Duration timeout) {
    this.namespace = namespace;
    this.ttl = ttl;
    this.timeout = timeout;
  }

  /** Returns a claim with a new id of this client's. */
  public Claim claim(String key, int limit) {
    return new Claim(key, clientId + "-" + claims.incrementAndGet(), limit);
  }

  /** Returns the grant numbers that were pushed, by claim id, as a live map. */
  public Map<String, Long> grants() {
    return grants;
  }

  /** Returns the ids reported as changed or gone, as a live set that a test may remove from. */
  public Set<String> hints() {
    return hints;
  }

  /** Moves the store's clock forward. */
  public void skip(Duration time) {
    skippedNanos.addAndGet(time.toNanos());
  }

  @Override
  public String namespace() {
    return namespace;
  }

  @Override
  public Duration ttl() {
    return ttl;
  }

  @Override
  public Duration timeout() {
    return timeout;
  }

  @Override
  public String clientId() {
    return clientId;
  }

  @Override
  public String owner() {
    return "host:1";
  }

  @Override
  public ClaimEvents events() {
    return new ClaimEvents() {
      @Override
      public void granted(String claimId, long grantNumber) {
        grants.put(claimId, grantNumber);
      }

      @Override
      public void changed(String claimId) {
        hints.add(claimId);
      }

      @Override
      public void gone(String claimId) {
        hints.add(claimId);
      }
    };
  }

  @Override
  public long nanoTime() {
    return System.nanoTime() + skippedNanos.get();
  }

  @Override
  public long deadline(long sentAt, Duration grantedTtl) {
    return sentAt + grantedTtl.toNanos();
  }

  @Override
  public Thread newThread(String role, Runnable task) {
    Thread thread = new Thread(task, clientId + "-" + role);
    thread.setDaemon(true);
    return thread;
  }
}
