package dev.holdfast.tck;

import static dev.holdfast.tck.Expect.resultOf;

import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;

/** Work on a thread of its own, which a check can interrupt. */
record Task<T>(Thread thread, CompletableFuture<T> future) {
  static <T> Task<T> start(Threads threads, Callable<T> work) {
    CompletableFuture<T> future = new CompletableFuture<>();
    Thread thread =
        threads.start(
            () -> {
              try {
                future.complete(work.call());
              } catch (Throwable failure) {
                future.completeExceptionally(failure);
              }
            });
    return new Task<>(thread, future);
  }

  /** Blocks for the result, and throws what the work threw. */
  T result() throws Exception {
    return resultOf(future);
  }

  /** Blocks until the thread waits for something, or has ended. */
  void awaitBlocked() {
    Await.until("the thread blocks", () -> thread.getState() != Thread.State.RUNNABLE);
  }
}
