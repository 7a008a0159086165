package dev.holdfast.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.BackendUnavailableException;
import dev.holdfast.LockConfigurationException;
import dev.holdfast.LockException;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.exceptions.JedisDataException;

/** Reads the server's replies, and turns its errors into Holdfast's. */
final class Replies {
  // Searched for anywhere in the text: servers before 7.0 wrap an error that a script ran into.
  private static final Pattern REFUSAL =
      Pattern.compile(
          "NOAUTH|WRONGPASS|NOPERM|DENIED|WRONGTYPE|CROSSSLOT|ACL failure|user executing the script"
              + "|unknown command|No such master|cluster support disabled|DB index"
              + "|not allowed in cluster mode");
  private static final Map<String, String> EXPLANATIONS =
      Map.of(
          "OOM ", "is out of memory",
          "READONLY ", "is a read-only replica",
          "LOADING ", "is still loading its data",
          "NOAUTH ", "needs a password",
          "CROSSSLOT ", "is a cluster node, so use redis-cluster://",
          "TRYAGAIN ", "is migrating this lock's slot");

  private Replies() {}

  static String text(Object reply) {
    return new String((byte[]) reply, UTF_8);
  }

  static List<?> list(Object reply) {
    return (List<?>) reply;
  }

  static boolean isError(Object reply, String code) {
    return reply instanceof JedisDataException error
        && String.valueOf(error.getMessage()).contains(code);
  }

  /** Returns the reply, or throws if it is an error. */
  static Object require(HostAndPort node, Object reply) {
    if (reply instanceof JedisDataException error) {
      throw failure(node, error);
    }
    return reply;
  }

  static LockException failure(HostAndPort node, JedisDataException error) {
    String text = String.valueOf(error.getMessage());
    String explanation =
        EXPLANATIONS.entrySet().stream()
            .filter(known -> text.contains(known.getKey()))
            .map(Map.Entry::getValue)
            .findFirst()
            .orElse("refused the request");
    String message = "Redis at " + node + " " + explanation + ": " + text;
    return REFUSAL.matcher(text).find()
        ? new LockConfigurationException(message, error)
        : new BackendUnavailableException(message, error);
  }

  /** Returns an error like one that another thread met, with this thread's stack. */
  static LockException rethrown(Throwable failure) {
    String message = String.valueOf(failure.getMessage());
    return failure instanceof LockConfigurationException
        ? new LockConfigurationException(message, failure)
        : new BackendUnavailableException(message, failure);
  }
}
