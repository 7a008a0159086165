package dev.holdfast;

import dev.holdfast.config.ClientBuilder;
import dev.holdfast.spi.Backend;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.function.Supplier;
import javax.net.ssl.SSLContext;

/**
 * A connection to a lock store. It is thread-safe: make one per process and share it.
 *
 * <p>A lock's name is any well-formed text of 1 to 1,024 UTF-8 bytes; anything else is an {@link
 * IllegalArgumentException}. A feature that the backend does not declare is an {@link
 * UnsupportedOperationException}. A method that asks the store blocks, and throws {@link
 * BackendUnavailableException} in an outage and {@link LockConfigurationException} if the store
 * refuses the client. Once closed, the client and its locks throw {@link IllegalStateException}.
 */
public interface LockClient extends AutoCloseable {

  /** Connects to the store that the URL names, as {@link Builder#connect()} does. */
  static LockClient connect(String url) {
    return builder().url(url).connect();
  }

  /**
   * Connects to the configured store: the system property {@code holdfast.url}, else the variable
   * {@code HOLDFAST_URL}, else {@code holdfast.url} in {@code holdfast.properties} on the class
   * path. {@code holdfast.user}, {@code holdfast.password} and {@code holdfast.password-file} are
   * looked up in the same way.
   *
   * @throws LockConfigurationException if none of them names a store
   */
  static LockClient connect() {
    return builder().connect();
  }

  /** Returns a builder, for settings that do not come from a URL. */
  static Builder builder() {
    return new ClientBuilder();
  }

  /** Returns the exclusive lock of this name. No I/O. */
  DistributedLock lock(String name);

  /**
   * Returns the shared side of {@link #lock}: its leases coexist and exclude exclusive ones. A
   * waiting exclusive acquisition goes before later shared ones. No I/O.
   */
  DistributedLock sharedLock(String name);

  /**
   * Returns a lock that up to {@code permits} leases hold at once; with one permit it is {@link
   * #lock}. If clients disagree on the number, an acquisition obeys the smallest among its own and
   * those ahead of it. No I/O.
   *
   * @throws IllegalArgumentException if {@code permits} is not positive
   */
  DistributedLock semaphore(String name, int permits);

  /**
   * Returns a lock on all of these names, each held exclusively. It takes them in sorted order
   * under one deadline, and holds none after a failure. Losing one loses the whole lease. {@link
   * Lease#token(String)} gives each name's token. No I/O.
   *
   * @throws IllegalArgumentException if there is no name, or more than the store can hold at once
   */
  DistributedLock lockAll(Collection<String> names);

  /**
   * Returns the {@link DistributedLock#asLock() views} of {@link #sharedLock} and {@link #lock} as
   * a pair, for code that wants the JDK's type; the views themselves also give the lease. A thread
   * that holds one side and asks for the other gets {@link IllegalStateException}. No I/O.
   */
  ReadWriteLock readWriteLock(String name);

  /** Returns the job of this name, which takes the {@link #lock} of the same name. No I/O. */
  default Job job(String name) {
    throw new UnsupportedOperationException(getClass().getName() + " does not support jobs");
  }

  /**
   * Asks the store for the records of up to {@code limit} jobs whose names start with {@code
   * prefix}, sorted by name. If more match, which of them are returned is up to the store. An
   * unreadable record is left out, with a warning to the logger {@code dev.holdfast.listing}.
   */
  default List<JobRecord> listJobs(String prefix, int limit) {
    throw new UnsupportedOperationException(getClass().getName() + " does not support jobs");
  }

  /** Asks the store for the claims on a name: its holders, then its waiters in order. */
  List<ClaimInfo> inspect(String name);

  /**
   * Asks the store for the claims on up to {@code limit} names that start with {@code prefix},
   * sorted by name. If more names match, which of them are returned is up to the store. A store may
   * leave out a lock that it cannot read, with a warning to the logger {@code
   * dev.holdfast.listing}.
   *
   * @throws UnsupportedOperationException in the empty namespace, where a name can be someone's
   *     data
   */
  List<ClaimInfo> list(String prefix, int limit);

  /**
   * Removes one claim from the store and lets the next waiter in. Its owner learns of it within a
   * renewal interval, and until then only the fencing token stops it.
   *
   * @param claimId a {@link ClaimInfo#id()}
   * @return false if the name has no such claim
   * @throws UnsupportedOperationException in the empty namespace, where a name can be someone's
   *     data
   */
  boolean forceRelease(String name, String claimId);

  /** Asks the store whether it is reachable, and how it is set up. */
  StoreStatus status();

  /**
   * Fails all waiters with {@link IllegalStateException}, ends all leases as {@link
   * LossCause#CLIENT_CLOSED}, frees their claims and stops the client's threads. It blocks while
   * the claims are removed; in an outage it gives up and leaves them to expire. A second call does
   * nothing.
   */
  @Override
  void close();

  /**
   * Collects a client's settings, which override those in the URL. With neither a URL nor a backend
   * it reads the configuration, as {@link LockClient#connect()} does. Not thread-safe.
   */
  interface Builder {
    /** Sets the URL of the store, with its options. */
    Builder url(String url);

    /** Uses a backend object, such as one around the application's own driver, and no URL. */
    Builder backend(Backend backend);

    /** Sets the user, apart from the URL. A blank one counts as not set. */
    Builder user(String user);

    /** Sets the password, apart from the URL. An empty one counts as not set. */
    Builder password(String password);

    /**
     * Sets a UTF-8 file that holds the password, in place of a password. It is read at each new
     * connection, so it may change. A backend that cannot take it refuses to build.
     */
    default Builder passwordFile(Path file) {
      throw new UnsupportedOperationException("passwordFile");
    }

    /**
     * Sets a source of credentials that change, such as access tokens, in place of a user and a
     * password. It is asked at each new connection, from any thread, so it should cache. If it
     * throws or is slower than the request timeout, that counts as an outage, unless it throws
     * {@link LockConfigurationException}. A backend that cannot take it refuses to build.
     */
    default Builder credentials(Supplier<Credentials> credentials) {
      throw new UnsupportedOperationException("credentials");
    }

    /**
     * Turns TLS on with this context, in place of the URL's {@code ca}, {@code cert} and {@code
     * key}. A backend that cannot take it refuses to build.
     */
    default Builder sslContext(SSLContext context) {
      throw new UnsupportedOperationException("sslContext");
    }

    /** Sets the prefix of everything stored, of {@code [A-Za-z0-9_.-]}. Default: holdfast. */
    Builder namespace(String namespace);

    /** Sets how long a silent client keeps its claims, from 200 ms to a day. Default: 30 s. */
    Builder ttl(Duration ttl);

    /**
     * Sets how long a lock may pass among local threads, up to a minute. Default: 5 ms, but 20 ms
     * on PostgreSQL.
     */
    Builder turn(Duration turn);

    /** Sets the limit of one request, from 10 ms to 10 minutes. Default: 2 s. */
    Builder timeout(Duration timeout);

    /** Sets a number to add to every token; all clients must use the same. Default: 0. */
    Builder tokenOffset(long tokenOffset);

    /** Sets a label of up to 100 characters that {@link ClaimInfo#owner()} shows. */
    Builder clientName(String clientName);

    /** Adds a listener for the client's acquisitions. */
    Builder listener(LockListener listener);

    /**
     * Makes a client without waiting for the store, for a program that must start during an outage.
     *
     * @throws LockConfigurationException if a setting is wrong
     */
    LockClient build();

    /**
     * Makes a client and blocks until the store has answered it. It gives up after three requests
     * that time out, or five that fail sooner. It logs each of {@link StoreStatus#warnings()}.
     *
     * @throws LockConfigurationException if a setting is wrong or the store refuses the client
     * @throws BackendUnavailableException if the store does not answer
     */
    LockClient connect();
  }
}
