package dev.holdfast.redis;

import java.io.IOException;
import java.util.List;
import redis.clients.jedis.CommandArguments;

/**
 * One connection. One thread may write while another reads. It has no timeouts: the {@link
 * Watchdog} closes it. A broken one throws {@link IOException} or one of Jedis's errors.
 */
interface Wire {
  /** Stands for a null reply. */
  Object NIL = new Object();

  void write(List<CommandArguments> commands) throws IOException;

  /** Returns the next reply. A server's error is returned, as a {@code JedisDataException}. */
  Object read() throws IOException;

  /** Tells whether the server has hung up, if that can be seen. It may take a millisecond. */
  default boolean hungUp() {
    return false;
  }

  /** Ends the connection, and any read or write on it, without blocking. Any thread may call it. */
  void close();
}
