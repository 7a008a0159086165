package dev.holdfast.postgresql.client;

import dev.holdfast.Credentials;
import dev.holdfast.spi.TlsSettings;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Properties;
import java.util.function.Supplier;
import org.postgresql.Driver;

/**
 * Opens connections to the primary among a URL's hosts. The driver's own search would begin with a
 * silent host each time, and believe for ten seconds that a promoted standby still is one.
 */
public final class Hosts implements Source {
  /** What a URL says. A target is {@code host:port/database}. */
  public record Settings(
      List<String> targets,
      Map<String, String> properties,
      Supplier<Credentials> credentials,
      Optional<TlsSettings> tls,
      Route route) {
    @Override
    public String toString() {
      return targets.toString();
    }
  }

  private final Settings settings;
  private final String timeoutSeconds;

  /** The last that worked, or the one after that which is being tried. */
  private volatile int first;

  /** Does no I/O. */
  public Hosts(Settings settings, Duration timeout) {
    this.settings = settings;
    timeoutSeconds = Long.toString(timeout.plusMillis(999).toSeconds());
  }

  @Override
  public boolean lends() {
    return false;
  }

  @Override
  public Route route() {
    return settings.route;
  }

  @Override
  public Connection connect() throws SQLException {
    Properties properties = properties();
    int count = settings.targets.size();
    int start = first;
    SQLException failure = null;
    for (int i = start; i < start + count; i++) {
      first = (i + 1) % count;
      try {
        Connection connection = primary(settings.targets.get(i % count), properties);
        first = i % count;
        return connection;
      } catch (SQLException e) {
        // Meeting a standby says least: the host that is down may be the primary.
        failure = failure == null || PostgresErrors.isStandby(failure) ? e : failure;
      }
    }
    throw Objects.requireNonNull(failure);
  }

  private Properties properties() {
    Properties properties = new Properties();
    properties.putAll(settings.properties);
    Credentials credentials = settings.credentials.get();
    if (!credentials.user().isEmpty()) {
      properties.setProperty("user", credentials.user());
    }
    if (!credentials.password().isEmpty()) {
      properties.setProperty("password", credentials.password());
    }
    properties.setProperty("connectTimeout", timeoutSeconds);
    properties.setProperty("socketTimeout", timeoutSeconds);
    // Behind a pooler, a named statement may be on another of the server's connections.
    properties.setProperty("prepareThreshold", "0");
    return properties;
  }

  private Connection primary(String target, Properties properties) throws SQLException {
    Connection connection;
    settings.tls.ifPresent(tls -> TlsFactory.offer(tls.sslContext(), properties));
    try {
      connection = new Driver().connect("jdbc:postgresql://" + target, properties);
    } finally {
      TlsFactory.withdraw(properties);
    }
    try (Statement statement = Objects.requireNonNull(connection).createStatement();
        ResultSet row = statement.executeQuery("SELECT pg_catalog.pg_is_in_recovery()")) {
      if (row.next() && row.getBoolean(1)) {
        throw new SQLException(target + " is in recovery", PostgresErrors.READ_ONLY);
      }
      return connection;
    } catch (SQLException failure) {
      connection.close();
      throw failure;
    }
  }
}
