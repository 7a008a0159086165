package dev.holdfast.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.LockConfigurationException;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.net.URLEncoder;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Properties;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds the store in system properties, environment variables and {@code holdfast.properties}. */
final class Environment {
  private static final String FILE = "holdfast.properties";
  private static final String URL = "holdfast.url";
  private static final String USER = "holdfast.user";
  private static final String PASSWORD = "holdfast.password";

  private interface Source {
    @Nullable String get(String key);
  }

  private Environment() {}

  static ParsedUrl configuredUrl() {
    Properties file = readFile();
    List<Source> sources =
        List.of(
            System::getProperty,
            key -> System.getenv(key.toUpperCase(Locale.ROOT).replace('.', '_')),
            file::getProperty);
    for (int rank = 0; rank < sources.size(); rank++) {
      String text = lookUp(URL, sources.subList(rank, rank + 1));
      if (text != null) {
        ParsedUrl url = ParsedUrl.parse(text);
        // A packaged password must not replace the one in a URL that was set to override the
        // package.
        List<Source> eligible = url.password().isPresent() ? sources.subList(0, rank + 1) : sources;
        return url.withCredentials(lookUp(USER, eligible), lookUp(PASSWORD, eligible));
      }
    }
    throw new LockConfigurationException(
        "No lock store is configured. Set the system property holdfast.url, the variable"
            + " HOLDFAST_URL, or holdfast.url in holdfast.properties on the class path");
  }

  private static @Nullable String lookUp(String key, List<Source> sources) {
    for (Source source : sources) {
      String value = source.get(key);
      if (value != null && !value.isBlank()) {
        return value.strip();
      }
    }
    return null;
  }

  /**
   * Returns the file's settings, with keys in lower case. A key that we would ignore is an error.
   */
  private static Properties readFile() {
    ClassLoader loader =
        Objects.requireNonNullElse(
            Thread.currentThread().getContextClassLoader(), Environment.class.getClassLoader());
    Properties typed = new Properties();
    try (InputStream bytes = loader.getResourceAsStream(FILE)) {
      if (bytes != null) {
        typed.load(new InputStreamReader(bytes, UTF_8.newDecoder()));
      }
    } catch (IOException | IllegalArgumentException unreadable) {
      throw new LockConfigurationException(
          "Cannot read " + FILE + " as UTF-8 properties: " + unreadable, unreadable);
    }
    Properties settings = new Properties();
    for (String key : typed.stringPropertyNames()) {
      String lowerCase = key.toLowerCase(Locale.ROOT);
      if (Stream.of(URL, USER, PASSWORD).noneMatch(lowerCase::equals)) {
        // Any other line could be a password that has slipped off its key.
        String shown =
            lowerCase.contains("holdfast")
                ? "the key " + URLEncoder.encode(key, UTF_8)
                : "another key";
        throw new LockConfigurationException(
            "%s takes only %s, %s and %s, with options in the URL, but has %s"
                .formatted(FILE, URL, USER, PASSWORD, shown));
      }
      if (settings.setProperty(lowerCase, typed.getProperty(key)) != null) {
        throw new LockConfigurationException(FILE + " gives " + lowerCase + " twice");
      }
    }
    return settings;
  }
}
