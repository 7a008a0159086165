package dev.holdfast;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/**
 * One hold of a lock, renewed in the background until it is closed or lost. It is thread-safe and
 * belongs to no thread.
 *
 * <p>No lease can stop a holder that pauses between checking and writing. Send the {@link #token()}
 * with each write, and let the resource reject a token older than one it has seen.
 */
public interface Lease extends AutoCloseable {

  /** Returns the lock's name; for a lease on several names, the first in sorted order. */
  String name();

  /**
   * Returns the fencing token for {@link #name()}. An exclusive lease's token is greater than that
   * of every earlier lease on the name. It needs 63 bits, so never pass it through a double.
   */
  long token();

  /**
   * Returns the fencing token for one of the names of {@link LockClient#lockAll}.
   *
   * @throws IllegalArgumentException if this lease does not cover the name
   */
  long token(String name);

  /**
   * Tells whether the lease is open, within its deadline and not known to be lost. No I/O. It turns
   * false before the store lets a rival in on expiry, and stays false.
   */
  boolean isValid();

  /** Returns how long the lease stays valid if no renewal succeeds; zero once invalid. No I/O. */
  Duration remaining();

  /**
   * Asks the store, through its quorum if it has one, whether this lease still holds. Blocks for up
   * to one request timeout per name.
   *
   * @throws LockLostException if the lease is lost or closed
   * @throws BackendUnavailableException if the store does not answer; the lease may still be valid
   */
  void verify();

  /** As {@link #verify()}, without blocking. The future completes on a callback thread. */
  CompletableFuture<Void> verifyAsync();

  /**
   * Adds a listener that runs once, on a callback thread, when the lease is lost or if it already
   * was. It never runs for a lease that was released in good order.
   */
  void onLost(Consumer<LossCause> listener);

  /**
   * Releases the lock, from any thread, interrupted or not. Blocks for up to one request timeout;
   * if the store is unreachable, the removal goes on in the background. A second call does nothing.
   *
   * @throws LockLostException if the lease turns out to have been lost, so the work under it may
   *     not have been exclusive
   */
  @Override
  void close();

  /** As {@link #close()}, without blocking. The future completes on a callback thread. */
  CompletableFuture<Void> closeAsync();
}
