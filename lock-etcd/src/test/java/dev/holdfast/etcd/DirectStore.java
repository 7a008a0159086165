package dev.holdfast.etcd;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.holdfast.spi.Backend;
import dev.holdfast.spi.BackendUrl;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.ClaimState;
import dev.holdfast.spi.ClaimStore;
import dev.holdfast.tck.Await;
import dev.holdfast.tck.ManualContext;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;

/** A store with no engine above it, so nothing renews or polls unless the test does. */
final class DirectStore implements AutoCloseable {
  final ManualContext context;
  final ClaimStore store;

  DirectStore(String url) {
    this(url, "holdfast");
  }

  DirectStore(String url, String namespace) {
    this(new EtcdProvider().create(BackendUrl.parse(url)), namespace);
  }

  DirectStore(Backend backend, String namespace) {
    context = new ManualContext(namespace);
    store = backend.open(context);
  }

  Claim claim(String name, int limit) {
    return context.claim(name, limit);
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
      FutureTask<T> answer = new FutureTask<>(request);
      Thread thread = new Thread(answer);
      thread.start();
      Await.until("the request waits", () -> thread.getState() == Thread.State.TIMED_WAITING);
      answers.add(answer);
    }
    return answers;
  }

  @Override
  public void close() {
    store.close();
  }
}
