package dev.holdfast.redis;

import java.io.IOException;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.util.List;
import redis.clients.jedis.CommandArguments;
import redis.clients.jedis.Protocol;
import redis.clients.jedis.exceptions.JedisConnectionException;
import redis.clients.jedis.exceptions.JedisDataException;
import redis.clients.jedis.util.RedisInputStream;
import redis.clients.jedis.util.RedisOutputStream;

/** RESP2 on a socket of our own. */
final class SocketWire implements Wire {
  private final Socket tcp;
  private final RedisInputStream in;
  private final RedisOutputStream out;

  /** Talks through {@code layered}, which is {@code tcp} itself or TLS on top of it. */
  SocketWire(Socket tcp, Socket layered) throws IOException {
    this.tcp = tcp;
    this.in = new RedisInputStream(layered.getInputStream());
    this.out = new RedisOutputStream(layered.getOutputStream(), 16_384);
  }

  @Override
  public void write(List<CommandArguments> commands) throws IOException {
    for (CommandArguments command : commands) {
      Protocol.sendCommand(out, command);
    }
    out.flush();
  }

  @Override
  @SuppressWarnings("deprecation") // The one form that Jedis 6 to 8 share; RESP2 needs no other.
  public Object read() {
    try {
      Object reply = Protocol.read(in);
      return reply == null ? NIL : reply;
    } catch (JedisDataException error) {
      return error;
    }
  }

  @Override
  public boolean hungUp() {
    try {
      tcp.setSoTimeout(1);
      try {
        in.peek((byte) 0);
        return true; // Nothing was asked, so these can only be last words.
      } finally {
        tcp.setSoTimeout(0);
      }
    } catch (IOException | JedisConnectionException e) {
      return !(e.getCause() instanceof SocketTimeoutException);
    }
  }

  @Override
  public void close() {
    try {
      // Closing the TLS layer would write a goodbye, and wait for a blocked writer to do so.
      tcp.close();
    } catch (IOException alreadyBroken) {
      // The descriptor is released all the same.
    }
  }
}
