package dev.holdfast.spi;

import java.time.Duration;

/** What the engine gives a {@link ClaimStore}. Thread-safe; no method blocks. */
public interface StoreContext {
  /** Returns the prefix of everything stored, of {@code [A-Za-z0-9_.-]}; it may be empty. */
  String namespace();

  /** Returns the TTL to ask the server for. */
  Duration ttl();

  /** Returns the limit of one request. */
  Duration timeout();

  /** Returns 20 random hex digits that start the id of each of this client's claims. */
  String clientId();

  /** Returns the text to store as each claim's owner, of {@code [A-Za-z0-9_.:%-]}. */
  String owner();

  /** Returns the receiver of news about this client's claims. */
  ClaimEvents events();

  /** Reads the monotonic clock that deadlines count on, like {@link System#nanoTime()}. */
  long nanoTime();

  /**
   * Returns the time until which a claim is sure to exist: the TTL, less a margin for clock drift.
   *
   * @param sentAt the {@link #nanoTime()} from before the confirmed request was sent, never that of
   *     its reply
   * @param grantedTtl how long the server keeps the claim after that request
   */
  long deadline(long sentAt, Duration grantedTtl);

  /** Returns an unstarted daemon thread, named after the client and the role. */
  Thread newThread(String role, Runnable task);
}
