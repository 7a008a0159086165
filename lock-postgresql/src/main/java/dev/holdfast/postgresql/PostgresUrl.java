package dev.holdfast.postgresql;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.Credentials;
import dev.holdfast.LockConfigurationException;
import dev.holdfast.postgresql.client.Hosts;
import dev.holdfast.postgresql.client.Source;
import dev.holdfast.spi.BackendUrl;
import dev.holdfast.spi.TlsSettings;
import java.net.URLEncoder;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.postgresql.PGProperty;

/** Checks a URL in libpq's form or in pgjdbc's, and translates it for the driver. */
final class PostgresUrl {
  private static final int DEFAULT_PORT = 5432;
  private static final String DIRECT = "direct";

  /** The driver would ignore these names of libpq's without a word. */
  private static final Map<String, String> DRIVER_NAMES =
      Map.of(
          "application_name", "ApplicationName",
          "channel_binding", "channelBinding",
          "gssencmode", "gssEncMode");

  /** They suit the application's own connections, and must not move or slow its locks. */
  private static final Set<String> IGNORED =
      Set.of(
          "connect_timeout",
          "connectTimeout",
          "loginTimeout",
          "socketTimeout",
          "currentSchema",
          "schema",
          "pgbouncer",
          "connection_limit",
          "pool_timeout",
          "supa",
          "prepareThreshold",
          "target_session_attrs",
          "targetServerType",
          "loadBalanceHosts",
          "readOnly",
          "autosave");

  private static final Set<String> NO_OPTIONS =
      Set.of("PGHOST", "PGPORT", "PGDBNAME", "user", "password", "service", "replication");

  private static final List<String> SSL_MODES =
      List.of("disable", "allow", "prefer", "require", "verify-ca", "verify-full");

  private PostgresUrl() {}

  static Set<String> options() {
    Set<String> options = new TreeSet<>(IGNORED);
    options.add(DIRECT);
    options.addAll(TlsSettings.OPTIONS);
    options.addAll(DRIVER_NAMES.keySet());
    driverOptions().forEach(options::add);
    return options;
  }

  private static Stream<String> driverOptions() {
    return Stream.of(PGProperty.values())
        .map(PGProperty::getName)
        .filter(name -> !IGNORED.contains(name) && !NO_OPTIONS.contains(name));
  }

  static Hosts.Settings parse(BackendUrl url) {
    String database =
        Optional.of(url.path())
            .filter(path -> !path.isEmpty())
            .or(url::user)
            .orElseThrow(
                () ->
                    new LockConfigurationException(
                        "The lock URL names no database; write postgresql://host/database"));
    Map<String, String> properties = new HashMap<>();
    driverOptions().forEach(name -> url.option(name).ifPresent(text -> properties.put(name, text)));
    DRIVER_NAMES.forEach(
        (name, driverName) -> url.option(name).ifPresent(text -> properties.put(driverName, text)));
    properties.putIfAbsent("ApplicationName", "holdfast");
    Optional<TlsSettings> tls = readTls(url, properties);
    Credentials fixed = new Credentials(url.user().orElse(""), url.password().orElse(""));
    return new Hosts.Settings(
        url.endpoints(DEFAULT_PORT).stream()
            .map(
                host ->
                    (host.getHostString().contains(":") ? "[%s]:%s/%s" : "%s:%s/%s")
                        .formatted(
                            host.getHostString(),
                            host.getPort(),
                            URLEncoder.encode(database, UTF_8)))
            .toList(),
        Map.copyOf(properties),
        url.changingCredentials().orElse(() -> fixed),
        tls,
        readRoute(url));
  }

  private static Source.Route readRoute(BackendUrl url) {
    if (url.booleanOption(DIRECT, false)) {
      return Source.Route.DIRECT;
    }
    return url.booleanOption(DIRECT, true) ? Source.Route.UNKNOWN : Source.Route.POOLED;
  }

  /** TLS is set in the driver's words, which keep their meaning, or in those of every backend. */
  private static Optional<TlsSettings> readTls(BackendUrl url, Map<String, String> properties) {
    Optional<TlsSettings> tls = TlsSettings.of(url, /* schemeMeansTls= */ false);
    if (tls.isPresent() || url.option("tls").isPresent()) {
      for (String name : properties.keySet()) {
        if (name.startsWith("ssl") && !name.equals("sslNegotiation")) {
          throw new LockConfigurationException(
              "The option " + name + " cannot go with the option tls or an SSLContext; drop one");
        }
      }
      properties.put(
          "sslmode",
          tls.map(on -> on.checksHostName() ? "verify-full" : "require").orElse("disable"));
      return tls;
    }
    // The driver reads any other word, such as ssl=1 or ssl=require, as false.
    if (!properties.getOrDefault("ssl", "").isEmpty()) {
      properties.put("ssl", String.valueOf(url.booleanOption("ssl", false)));
    }
    String mode =
        properties.computeIfPresent("sslmode", (name, text) -> text.toLowerCase(Locale.ROOT));
    if (mode != null && !SSL_MODES.contains(mode)) {
      throw new LockConfigurationException("The option sslmode must be one of " + SSL_MODES);
    }
    if (properties.remove("sslrootcert", "system")) {
      properties.put("sslfactory", "org.postgresql.ssl.DefaultJavaSSLFactory");
      properties.put("sslmode", "verify-full");
    }
    return tls;
  }
}
