package dev.holdfast.engine;

import dev.holdfast.spi.Names;

/** What an acquisition asks for: a name, that name encoded, and the claim's limit. */
record LockKey(String name, String key, int limit) {
  static LockKey of(String name, int limit) {
    return new LockKey(name, Names.encode(name), limit);
  }

  boolean isExclusive() {
    return limit == 1;
  }

  /** Messages show the encoded name, which is safe in a log or a terminal. */
  @Override
  public String toString() {
    return "'" + key + "'";
  }
}
