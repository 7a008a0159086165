package dev.holdfast.etcd;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.holdfast.spi.Backend;
import dev.holdfast.spi.BackendUrl;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.ClaimEvents;
import dev.holdfast.spi.ClaimState;
import dev.holdfast.spi.ClaimStore;
import dev.holdfast.spi.StoreContext;
import dev.holdfast.tck.Await;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;

/** A store with no engine above it, so nothing renews or polls unless the test does. */
final class DirectStore implements StoreContext, ClaimEvents, AutoCloseable {
  final Set<String> granted = ConcurrentHashMap.newKeySet();
  final Set<String> changed = ConcurrentHashMap.newKeySet();
  final Set<String> gone = ConcurrentHashMap.newKeySet();

  /** Added to the store's clock. */
  final AtomicLong skippedNanos = new AtomicLong();

  final ClaimStore store;

  private final String clientId = UUID.randomUUID().toString().replace("-", "").substring(12);
  private final AtomicLong claims = new AtomicLong();
  private final String namespace;

  DirectStore(String url) {
    this(url, "holdfast");
  }

  DirectStore(String url, String namespace) {
    this(new EtcdProvider().create(BackendUrl.parse(url)), namespace);
  }

  DirectStore(Backend backend, String namespace) {
    this.namespace = namespace;
    store = backend.open(this);
  }

  Claim claim(String name, int limit) {
    return new Claim(name, clientId + "-" + claims.incrementAndGet(), limit);
  }

  /** Places a claim, and fails unless it gets this answer. */
  Claim place(String name, int limit, ClaimState.Status expected) {
    Claim claim = claim(name, limit);
    assertEquals(expected, store.place(claim, true).status());
    return claim;
  }

  /** Starts each request on a thread of its own, and returns once all wait for an answer. */
  static <T> List<Future<T>> startBlocked(List<Callable<T>> requests) {
    List<Future<T>> answers = new ArrayList<>();
    for (Callable<T> request : requests) {
      java.util.concurrent.FutureTask<T> answer = new java.util.concurrent.FutureTask<>(request);
      Thread thread = new Thread(answer);
      thread.start();
      Await.until("the request waits", () -> thread.getState() == Thread.State.TIMED_WAITING);
      answers.add(answer);
    }
    return answers;
  }

  @Override
  public String namespace() {
    return namespace;
  }

  @Override
  public Duration ttl() {
    return Duration.ofMinutes(5);
  }

  @Override
  public Duration timeout() {
    return Duration.ofMinutes(1);
  }

  @Override
  public String clientId() {
    return clientId;
  }

  @Override
  public String owner() {
    return "test:1";
  }

  @Override
  public ClaimEvents events() {
    return this;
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
    Thread thread = new Thread(task, role);
    thread.setDaemon(true);
    return thread;
  }

  @Override
  public void granted(String claimId, long grantNumber) {
    granted.add(claimId);
  }

  @Override
  public void changed(String claimId) {
    changed.add(claimId);
  }

  @Override
  public void gone(String claimId) {
    gone.add(claimId);
  }

  @Override
  public void close() {
    store.close();
  }
}
