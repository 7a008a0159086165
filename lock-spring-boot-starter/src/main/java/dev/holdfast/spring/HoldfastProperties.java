package dev.holdfast.spring;

import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * The {@code holdfast.*} properties. Those that are set override the URL's options. Durations are
 * text because Boot reads a bare {@code 30} as milliseconds, where Holdfast asks for the unit.
 *
 * @param url URL of the lock store, such as redis://localhost:6379, zookeeper://h1,h2/chroot or
 *     etcd://h1,h2. With spring:redis or spring:datasource, the application's own connection.
 * @param user User, apart from the URL.
 * @param password Password, apart from the URL.
 * @param passwordFile Path of a file that holds the password. It is read at each new connection.
 * @param sslBundle Name of the SSL bundle that secures the connection.
 * @param namespace Prefix of everything stored. Default: holdfast.
 * @param ttl How long a silent client keeps its locks. Default: 30s.
 * @param turn How long a lock may pass among this client's threads. Default: 5ms, but 20ms on
 *     PostgreSQL.
 * @param timeout Limit of one request to the store. Default: 2s.
 * @param tokenOffset Number added to every fencing token, the same on all clients. Default: 0.
 * @param clientName Label that shows in the owner of this client's claims.
 * @param connectOnStartup Whether start-up waits for the store, and fails if it does not answer.
 * @param meterNames Lock names that tag meters and name spans, besides those in annotations. Each
 *     also covers the locks called name:anything.
 */
@ConfigurationProperties(HoldfastProperties.PREFIX)
record HoldfastProperties(
    @Nullable String url,
    @Nullable String user,
    @Nullable String password,
    @Nullable String passwordFile,
    @Nullable String sslBundle,
    @Nullable String namespace,
    @Nullable String ttl,
    @Nullable String turn,
    @Nullable String timeout,
    @Nullable Long tokenOffset,
    @Nullable String clientName,
    @DefaultValue("true") boolean connectOnStartup,
    @DefaultValue Set<String> meterNames) {
  static final String PREFIX = "holdfast";

  /** Shows no value, since the URL may hold a password too. */
  @Override
  public String toString() {
    return "HoldfastProperties";
  }
}
