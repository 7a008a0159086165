package dev.holdfast.redis;

import static java.util.Objects.requireNonNull;

import dev.holdfast.Lease;
import dev.holdfast.LockLostException;
import java.util.List;
import java.util.Optional;
import redis.clients.jedis.UnifiedJedis;
import redis.clients.jedis.exceptions.JedisNoScriptException;

/**
 * A text in Redis that refuses a holder once a later one has read or written it. It is stored as a
 * hash with the fields {@code value} and {@code token}, and has no expiry.
 *
 * <p>Use it with the {@linkplain Lease#token() tokens} of one exclusive lock, on any backend. It is
 * immutable, and as thread-safe as the Jedis client. Each access blocks for one atomic script and
 * passes Jedis's errors on.
 */
public final class FencedValue {
  private final UnifiedJedis jedis;
  private final String key;

  private FencedValue(UnifiedJedis jedis, String key) {
    this.jedis = requireNonNull(jedis, "jedis");
    this.key = requireNonNull(key, "key");
  }

  /** Returns the value at a key, with no I/O. */
  public static FencedValue at(UnifiedJedis jedis, String key) {
    return new FencedValue(jedis, key);
  }

  /**
   * Returns the value, if one was written. It also records the token, so that an earlier holder
   * cannot write between this read and the write that builds on it.
   *
   * @throws LockLostException if a greater token has been seen
   * @throws IllegalArgumentException if the token is negative
   */
  public Optional<String> read(long token) {
    List<?> reply = access(List.of(digits(token)));
    return reply.size() > 1 ? Optional.of((String) reply.get(1)) : Optional.empty();
  }

  /**
   * Writes the value. One token may write many times.
   *
   * @throws LockLostException if a greater token has been seen; nothing was written
   * @throws IllegalArgumentException if the token is negative
   */
  public void write(long token, String value) {
    access(List.of(digits(token), value));
  }

  private List<?> access(List<String> arguments) {
    List<?> reply;
    try {
      reply = (List<?>) jedis.evalsha(Script.FENCED_VALUE.sha, List.of(key), arguments);
    } catch (JedisNoScriptException e) {
      reply = (List<?>) jedis.eval(Script.FENCED_VALUE.body, List.of(key), arguments);
    }
    if (!arguments.get(0).equals(reply.get(0))) {
      throw new LockLostException(
          "Token " + arguments.get(0) + " is refused: the value has seen token " + reply.get(0));
    }
    return reply;
  }

  private static String digits(long token) {
    if (token < 0) {
      throw new IllegalArgumentException("A token is never negative, but this one is " + token);
    }
    return Long.toString(token);
  }
}
