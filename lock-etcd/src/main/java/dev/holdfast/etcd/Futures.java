package dev.holdfast.etcd;

import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/** Callbacks on futures. */
final class Futures {
  private Futures() {}

  /** Runs one of two actions when the future is done: the second also if the first throws. */
  static <T> void then(
      CompletableFuture<T> future, Consumer<? super T> onValue, Consumer<Throwable> onFailure) {
    var unused =
        future
            .thenAccept(onValue)
            .exceptionally(
                failure -> {
                  onFailure.accept(failure);
                  return null;
                });
  }
}
