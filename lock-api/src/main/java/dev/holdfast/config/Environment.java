package dev.holdfast.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.LockConfigurationException;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.net.URLEncoder;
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

  private Environment() {}

  static ParsedUrl configuredUrl() {
    Properties file = readFile();
    String url = lookUp(URL, file);
    if (url == null) {
      throw new LockConfigurationException(
          "No lock store is configured. Set the system property holdfast.url, the variable"
              + " HOLDFAST_URL, or holdfast.url in holdfast.properties on the class path");
    }
    return ParsedUrl.parse(url).withCredentials(lookUp(USER, file), lookUp(PASSWORD, file));
  }

  private static @Nullable String lookUp(String key, Properties file) {
    String variable = key.toUpperCase(Locale.ROOT).replace('.', '_');
    return Stream.of(System.getProperty(key), System.getenv(variable), file.getProperty(key))
        .filter(value -> value != null && !value.isBlank())
        .map(String::strip)
        .findFirst()
        .orElse(null);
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
        throw new LockConfigurationException(
            "%s takes only %s, %s and %s, with options in the URL, but has the key %s"
                .formatted(FILE, URL, USER, PASSWORD, URLEncoder.encode(key, UTF_8)));
      }
      if (settings.setProperty(lowerCase, typed.getProperty(key)) != null) {
        throw new LockConfigurationException(FILE + " gives " + lowerCase + " twice");
      }
    }
    return settings;
  }
}
