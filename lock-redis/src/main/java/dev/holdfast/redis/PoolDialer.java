package dev.holdfast.redis;

import dev.holdfast.LockConfigurationException;
import java.io.IOException;
import java.security.cert.CertificateException;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.stream.Stream;
import redis.clients.jedis.CommandArguments;
import redis.clients.jedis.Connection;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.exceptions.JedisDataException;
import redis.clients.jedis.util.Pool;

/**
 * Has the factory of an application's pool make connections. They have the application's address,
 * credentials and TLS settings but never belong to the pool, so draining it cannot starve renewal.
 */
final class PoolDialer<T> implements Dialer {
  private final Pool<T> pool;
  private final Function<T, Connection> connectionOf;

  PoolDialer(Pool<T> pool, Function<T, Connection> connectionOf) {
    this.pool = pool;
    this.connectionOf = connectionOf;
  }

  @Override
  public Wire dial(HostAndPort ignored, long deadline, Workers workers) throws IOException {
    try {
      Connection connection = connectionOf.apply(pool.getFactory().makeObject().getObject());
      connection.connect();
      connection.setSoTimeout(0);
      return new JedisWire(connection, workers);
    } catch (JedisDataException e) {
      if (Stream.of("LOADING", "BUSY", "max number of clients")
          .anyMatch(state -> Replies.isError(e, state))) {
        throw new IOException(e);
      }
      // The server's own words are left out, as "unknown command" quotes the password.
      throw new LockConfigurationException(
          "Redis refused the Jedis pool's user, password or database");
    } catch (Exception e) {
      if (Stream.<Throwable>iterate(e, Objects::nonNull, Throwable::getCause)
          .anyMatch(CertificateException.class::isInstance)) {
        throw new LockConfigurationException(
            "The Jedis pool does not trust the certificate of Redis", e);
      }
      throw new IOException(e);
    }
  }

  private static final class JedisWire implements Wire {
    private final Connection connection;
    private final Workers workers;
    private final AtomicBoolean closed = new AtomicBoolean();

    JedisWire(Connection connection, Workers workers) {
      this.connection = connection;
      this.workers = workers;
    }

    @Override
    public void write(List<CommandArguments> commands) throws IOException {
      for (CommandArguments command : commands) {
        requireOpen();
        connection.sendCommand(command);
      }
      connection.getMany(0); // The one public way to flush.
      requireOpen();
    }

    @Override
    public Object read() {
      try {
        Object reply = connection.getUnflushedObject();
        return reply == null ? NIL : reply;
      } catch (JedisDataException error) {
        return error;
      }
    }

    /** Jedis reopens a closed socket with no AUTH or SELECT. No answer from there may count. */
    private void requireOpen() throws IOException {
      if (closed.get()) {
        workers.run(this::disconnect);
        throw new IOException("Connection closed");
      }
    }

    @Override
    public void close() {
      if (closed.compareAndSet(false, true)) {
        workers.run(this::disconnect); // It can block under TLS.
      }
    }

    private void disconnect() {
      try {
        try {
          connection.forceDisconnect();
        } catch (NoSuchMethodError jedis6) {
          connection.disconnect();
        }
      } catch (IOException | RuntimeException alreadyBroken) {
        // Jedis closes the socket all the same.
      }
    }
  }
}
