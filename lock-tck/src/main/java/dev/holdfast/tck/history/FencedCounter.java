package dev.holdfast.tck.history;

import java.util.OptionalLong;

/**
 * The resource that a lock protects. It refuses a token below one that it has seen, and reads count
 * too: otherwise a stale write could land between the next holder's read and its write.
 */
final class FencedCounter {
  private long highestToken = Long.MIN_VALUE;
  private long value;

  OptionalLong read(long token) {
    return admits(token) ? OptionalLong.of(value) : OptionalLong.empty();
  }

  boolean write(long token, long newValue) {
    if (!admits(token)) {
      return false;
    }
    value = newValue;
    return true;
  }

  private boolean admits(long token) {
    highestToken = Math.max(highestToken, token);
    return token == highestToken;
  }
}
