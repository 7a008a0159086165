package dev.holdfast.config;

import dev.holdfast.LockConfigurationException;
import dev.holdfast.LockListener;
import dev.holdfast.engine.Settings;
import dev.holdfast.spi.Backend;
import dev.holdfast.spi.Durations;
import dev.holdfast.spi.Names;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.BinaryOperator;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The options that every backend takes, with their defaults and limits. */
final class CommonOptions {
  static final String NAMESPACE = "namespace";
  static final String TTL = "ttl";
  static final String TURN = "turn";
  static final String TIMEOUT = "timeout";
  static final String TOKEN_OFFSET = "tokenOffset";
  static final String CLIENT_NAME = "clientName";
  static final List<String> NAMES =
      List.of(NAMESPACE, TTL, TURN, TIMEOUT, TOKEN_OFFSET, CLIENT_NAME);

  private static final int MAX_CLIENT_NAME = 100;
  private static final String PROCESS = hostName() + ":" + ProcessHandle.current().pid();

  private CommonOptions() {}

  /** A blank value counts as not set, except that there is an empty namespace. */
  static Settings read(
      Function<String, Optional<String>> options,
      Backend backend,
      List<LockListener> listeners,
      Doubts doubts) {
    BinaryOperator<String> value =
        (name, fallback) -> {
          String text = options.apply(name).orElse(fallback).strip();
          if (text.isEmpty()) {
            doubts.add("The option " + name + " is empty, so it has its default, " + fallback);
          }
          return text.isEmpty() ? fallback : text;
        };
    return new Settings(
        namespace(options.apply(NAMESPACE).orElse("holdfast").strip(), doubts),
        duration(TTL, value.apply(TTL, "30s"), "200ms", "1d"),
        duration(TURN, value.apply(TURN, backend.defaultTurn().toMillis() + "ms"), "0", "1m"),
        duration(TIMEOUT, value.apply(TIMEOUT, "2s"), "10ms", "10m"),
        ParsedUrl.wholeNumber(TOKEN_OFFSET, value.apply(TOKEN_OFFSET, "0"), 0, Long.MAX_VALUE),
        owner(options.apply(CLIENT_NAME).orElse("").strip(), doubts),
        List.copyOf(listeners));
  }

  private static String namespace(String text, Doubts doubts) {
    Placeholders.check("The option namespace", text, doubts);
    if (!text.matches("[A-Za-z0-9_.-]{0,128}") || text.matches("\\.\\.?")) {
      throw new LockConfigurationException(
          "The option namespace takes up to 128 of [A-Za-z0-9_.-], and cannot be . or ..");
    }
    if (text.isEmpty()) {
      doubts.add(
          "The namespace is empty, which is only for sharing locks with other tools. If a variable"
              + " was meant to fill it, this client does not exclude those where it did");
    }
    return text;
  }

  private static Duration duration(String name, String text, String min, String max) {
    Duration value;
    try {
      value = Durations.parse(text);
    } catch (IllegalArgumentException problem) {
      throw new LockConfigurationException("The option " + name + " is " + problem.getMessage());
    }
    if (value.compareTo(Durations.parse(min)) < 0 || value.compareTo(Durations.parse(max)) > 0) {
      throw new LockConfigurationException(
          "The option %s must be from %s to %s, not %s".formatted(name, min, max, text));
    }
    return value;
  }

  private static String owner(String clientName, Doubts doubts) {
    Placeholders.doubt("The option clientName", clientName, doubts);
    if (clientName.length() > MAX_CLIENT_NAME) {
      throw new LockConfigurationException("The option clientName takes up to 100 characters");
    }
    try {
      return clientName.isEmpty() ? PROCESS : PROCESS + ":" + Names.encode(clientName);
    } catch (IllegalArgumentException malformed) {
      throw new LockConfigurationException("The option clientName is not well-formed text");
    }
  }

  private static String hostName() {
    try {
      return Names.encode(InetAddress.getLocalHost().getHostName());
    } catch (UnknownHostException unresolved) {
      // The JDK gives a name that does not resolve only in the resolver's message. JDK 25 garbles
      // the name that it puts before that.
      Matcher name =
          Pattern.compile("(?:Unable to resolve host )?([\\w.-]+)(?:: | in hosts file|$)")
              .matcher(
                  String.valueOf(
                      Objects.requireNonNullElse(unresolved.getCause(), unresolved).getMessage()));
      return name.lookingAt() ? name.group(1) : "unknown";
    }
  }
}
