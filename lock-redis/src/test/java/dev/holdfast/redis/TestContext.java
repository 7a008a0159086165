package dev.holdfast.redis;

import dev.holdfast.spi.BackendUrl;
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

/** Stands in for the engine, so that a test decides what is renewed and sees what is pushed. */
final class TestContext implements StoreContext, ClaimEvents {
  final Map<String, Long> pushedGrants = new ConcurrentHashMap<>();
  final Set<String> hints = ConcurrentHashMap.newKeySet();
  private final String clientId = UUID.randomUUID().toString().replace("-", "").substring(0, 20);
  private final AtomicLong claims = new AtomicLong();
  private final String namespace;
  private final Duration ttl;
  private final Duration timeout;

  TestContext(String namespace) {
    this(namespace, Duration.ofMinutes(5), Duration.ofSeconds(20));
  }

  TestContext(String namespace, Duration ttl, Duration timeout) {
    this.namespace = namespace;
    this.ttl = ttl;
    this.timeout = timeout;
  }

  ClaimStore open(String url) {
    return new RedisProvider().create(BackendUrl.parse(url)).open(this);
  }

  Claim claim(String name, int limit) {
    return new Claim(name, clientId + "-" + claims.incrementAndGet(), limit);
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
    return this;
  }

  @Override
  public long nanoTime() {
    return System.nanoTime();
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

  @Override
  public void granted(String claimId, long grantNumber) {
    pushedGrants.put(claimId, grantNumber);
  }

  @Override
  public void changed(String claimId) {
    hints.add(claimId);
  }

  @Override
  public void gone(String claimId) {
    hints.add(claimId);
  }
}
