package dev.holdfast.redis;

import java.io.IOException;
import redis.clients.jedis.HostAndPort;

/** Opens connections. */
interface Dialer {
  /**
   * Returns a connection that is ready for commands. It may block past the deadline, for example in
   * a DNS lookup, so no caller's thread runs it.
   *
   * @throws dev.holdfast.LockException if the server refuses the client
   */
  Wire dial(HostAndPort node, long deadline, Workers workers) throws IOException;
}
