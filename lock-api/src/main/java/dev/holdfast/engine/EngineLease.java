package dev.holdfast.engine;

import dev.holdfast.Lease;
import dev.holdfast.LockLostException;
import dev.holdfast.LossCause;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What leases on one name and on several have in common: they end once, and tell of it. */
@SuppressWarnings("FutureReturnValueIgnored") // Stages here only pass work on, and cannot fail.
abstract class EngineLease implements Lease {
  private static final Logger LOG = LoggerFactory.getLogger(EngineLease.class);

  final Engine engine;

  /** Completes with the cause of a loss, or null after a release; maybe under a line's monitor. */
  private final CompletableFuture<@Nullable LossCause> ended = new CompletableFuture<>();

  private final AtomicBoolean closed = new AtomicBoolean();

  EngineLease(Engine engine) {
    this.engine = engine;
  }

  /** Starts the hold limits, and tells whether the lease is still fit to hand to its caller. */
  abstract boolean start(HoldLimits limits);

  /** Gives the lock back, blocking for at most a request timeout. */
  abstract void release();

  /**
   * Gives the lock back without blocking. The future completes, on any thread, after the first try.
   */
  abstract CompletableFuture<?> releaseInBackground(boolean keepMinHold);

  /** Ends the lease as lost and frees its claims. */
  abstract void revoke(LossCause cause);

  /** Returns why the lease was lost, or null if it was not. */
  abstract @Nullable LossCause loss();

  /** Names the lock in messages. */
  abstract String describe();

  /** Gives back a lease that nobody will use. */
  final CompletableFuture<?> discard() {
    return releaseInBackground(false).thenRun(() -> end(null));
  }

  /** Returns false if it had ended before. */
  final boolean end(@Nullable LossCause cause) {
    return ended.complete(cause);
  }

  /** Adds an action that neither blocks nor enters a line. */
  final void whenEnded(Consumer<@Nullable LossCause> action) {
    ended.thenAccept(action);
  }

  final void throwUnlessValid() {
    if (!isValid()) {
      throwIfLost();
      throw new LockLostException("The lease on lock " + describe() + " is closed");
    }
  }

  private void throwIfLost() {
    LossCause cause = loss();
    if (cause != null) {
      throw Errors.lost(describe(), cause);
    }
  }

  @Override
  public final void onLost(Consumer<LossCause> listener) {
    Objects.requireNonNull(listener, "listener");
    whenEnded(
        cause -> {
          if (cause != null) {
            engine.scheduler.loss(() -> tell(listener, cause));
          }
        });
  }

  private void tell(Consumer<LossCause> listener, LossCause cause) {
    try {
      listener.accept(cause);
    } catch (RuntimeException failure) {
      LOG.warn("A loss listener of lock {} failed", describe(), failure);
    }
  }

  @Override
  public final CompletableFuture<Void> verifyAsync() {
    return toCallbackThread(CompletableFuture.runAsync(this::verify, engine.scheduler::io));
  }

  @Override
  public final void close() {
    if (closed.compareAndSet(false, true)) {
      release();
      finishClosing();
    }
  }

  @Override
  public final CompletableFuture<Void> closeAsync() {
    if (!closed.compareAndSet(false, true)) {
      return CompletableFuture.completedFuture(null);
    }
    return toCallbackThread(releaseInBackground(true).thenRun(this::finishClosing));
  }

  private void finishClosing() {
    end(loss());
    throwIfLost();
  }

  private CompletableFuture<Void> toCallbackThread(CompletableFuture<Void> internal) {
    CompletableFuture<Void> visible = new CompletableFuture<>();
    internal.whenCompleteAsync(
        (nothing, wrapped) -> {
          if (wrapped == null) {
            visible.complete(null);
          } else {
            visible.completeExceptionally(Objects.requireNonNullElse(wrapped.getCause(), wrapped));
          }
        },
        engine.scheduler::callback);
    return visible;
  }

  @Override
  public final String toString() {
    return "Lease on " + describe() + " with token " + token();
  }
}
