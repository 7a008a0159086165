package dev.holdfast.config;

import dev.holdfast.BackendUnavailableException;
import dev.holdfast.Credentials;
import dev.holdfast.LockClient;
import dev.holdfast.LockConfigurationException;
import dev.holdfast.LockListener;
import dev.holdfast.engine.EngineClient;
import dev.holdfast.engine.Settings;
import dev.holdfast.spi.Backend;
import dev.holdfast.spi.Deadline;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.ServiceConfigurationError;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;

/** The implementation of {@link LockClient.Builder}. */
public final class ClientBuilder implements LockClient.Builder {
  /** A cold JVM can spend a whole request timeout on loading a driver. */
  private static final int LEAST_ATTEMPTS = 3;

  /** An attempt can fail at once, by joining a connection that is just about to time out. */
  private static final int MOST_ATTEMPTS = 5;

  private final Map<String, String> options = new HashMap<>();
  private final List<LockListener> listeners = new ArrayList<>();
  private @Nullable String url;
  private @Nullable Backend backend;
  private String user = "";
  private String password = "";
  private @Nullable String passwordFile;
  private @Nullable Supplier<Credentials> credentials;
  private @Nullable SSLContext sslContext;

  @Override
  public LockClient.Builder url(String url) {
    this.url = Objects.requireNonNull(url, "url");
    return this;
  }

  @Override
  public LockClient.Builder backend(Backend backend) {
    this.backend = Objects.requireNonNull(backend, "backend");
    return this;
  }

  @Override
  public LockClient.Builder user(String user) {
    this.user = Objects.requireNonNull(user, "user").strip();
    return this;
  }

  @Override
  public LockClient.Builder password(String password) {
    this.password = Objects.requireNonNull(password, "password");
    return this;
  }

  @Override
  public LockClient.Builder passwordFile(Path file) {
    this.passwordFile = Objects.requireNonNull(file, "file").toString();
    return this;
  }

  @Override
  public LockClient.Builder credentials(Supplier<Credentials> credentials) {
    this.credentials = Objects.requireNonNull(credentials, "credentials");
    return this;
  }

  @Override
  public LockClient.Builder sslContext(SSLContext context) {
    this.sslContext = Objects.requireNonNull(context, "context");
    return this;
  }

  @Override
  public LockClient.Builder namespace(String namespace) {
    return option(CommonOptions.NAMESPACE, namespace);
  }

  @Override
  public LockClient.Builder ttl(Duration ttl) {
    return option(CommonOptions.TTL, ttl);
  }

  @Override
  public LockClient.Builder turn(Duration turn) {
    return option(CommonOptions.TURN, turn);
  }

  @Override
  public LockClient.Builder timeout(Duration timeout) {
    return option(CommonOptions.TIMEOUT, timeout);
  }

  @Override
  public LockClient.Builder tokenOffset(long tokenOffset) {
    return option(CommonOptions.TOKEN_OFFSET, tokenOffset);
  }

  @Override
  public LockClient.Builder clientName(String clientName) {
    return option(CommonOptions.CLIENT_NAME, clientName);
  }

  private LockClient.Builder option(String name, Object value) {
    options.put(name, Objects.requireNonNull(value, name).toString());
    return this;
  }

  @Override
  public LockClient.Builder listener(LockListener listener) {
    listeners.add(Objects.requireNonNull(listener, "listener"));
    return this;
  }

  @Override
  public LockClient build() {
    EngineClient client = backend == null ? open(target(), new Doubts()) : open(backend);
    client.probeInBackground();
    return client;
  }

  @Override
  public LockClient connect() {
    if (backend != null) {
      return awaitAnswer(open(backend));
    }
    Target target = target();
    EngineClient client = open(target, new Doubts());
    try {
      return awaitAnswer(client);
    } catch (LockConfigurationException refusal) {
      Target other = target.withOtherReadingOfPassword().orElseThrow(() -> refusal);
      Doubts doubts = new Doubts();
      doubts.add(
          "The password starts or ends with white space, and the store took it only at the second"
              + " try, which build() does not make. Remove the white space, or if it belongs there,"
              + " percent-encode the password in the URL");
      try {
        return awaitAnswer(open(other, doubts));
      } catch (LockConfigurationException refusedToo) {
        refusal.addSuppressed(refusedToo);
        throw refusal;
      }
    }
  }

  private static LockClient awaitAnswer(EngineClient client) {
    Deadline lastStart = Deadline.after(client.timeout().multipliedBy(LEAST_ATTEMPTS - 1));
    for (int attempt = 1; ; attempt++) {
      try {
        client.status();
        return client;
      } catch (BackendUnavailableException outage) {
        if (attempt == MOST_ATTEMPTS || (attempt >= LEAST_ATTEMPTS && lastStart.hasPassed())) {
          client.close();
          throw new BackendUnavailableException(
              "Cannot reach " + client.description() + ": " + outage.getMessage(), outage);
        }
      } catch (RuntimeException refusal) {
        client.close();
        throw refusal;
      }
    }
  }

  private Target target() {
    Providers providers = Providers.installed();
    Target found = url != null ? Target.of(providers, url) : Environment.target(providers);
    return found.withUser(user).withSecret(password, password.strip(), passwordFile);
  }

  private EngineClient open(Target target, Doubts doubts) {
    ParsedUrl complete = target.completeUrl(doubts);
    Function<String, Optional<String>> option =
        name -> ownOption(name).or(() -> complete.option(name));
    if (url == null) {
      Environment.doubtUnreadSettings(option, doubts);
    }
    try {
      Backend chosen =
          target.providers().backendFor(complete, credentials, target.passwordFile(), sslContext);
      Settings settings = CommonOptions.read(option, chosen, listeners, doubts);
      return open(chosen, complete.toString(), settings, doubts);
    } catch (LinkageError | ServiceConfigurationError broken) {
      throw Packaging.brokenBackend(complete.scheme(), broken);
    }
  }

  private EngineClient open(Backend given) {
    if (!(user + password).isEmpty()
        || Stream.of(url, passwordFile, credentials, sslContext).anyMatch(Objects::nonNull)) {
      throw new LockConfigurationException(
          "A backend object brings its own connection, so give no URL, credentials or SSLContext"
              + " with it");
    }
    Doubts doubts = new Doubts();
    Settings settings = CommonOptions.read(this::ownOption, given, listeners, doubts);
    return open(given, given.getClass().getSimpleName(), settings, doubts);
  }

  private static EngineClient open(
      Backend backend, String description, Settings settings, Doubts doubts) {
    EngineClient client = EngineClient.open(backend, description, settings);
    client.warnOf(doubts.all());
    return client;
  }

  private Optional<String> ownOption(String name) {
    return Optional.ofNullable(options.get(name));
  }
}
