package dev.holdfast.cli;

import dev.holdfast.LockClient;
import dev.holdfast.LockConfigurationException;
import dev.holdfast.spi.BackendUrl;
import java.util.logging.LogManager;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import picocli.CommandLine.ScopeType;

/** The options that say where the locks are, and the connection that they give. */
final class Store {
  @Option(
      names = "--url",
      paramLabel = "URL",
      scope = ScopeType.INHERIT,
      description = "The lock store. Default: $HOLDFAST_URL, the safer place for a password.")
  @Nullable String url;

  @Option(
      names = "--verbose",
      scope = ScopeType.INHERIT,
      description = "Writes the libraries' warnings to standard error.")
  boolean verbose;

  /** Returns the URL, whose {@code toString()} has no credentials. */
  BackendUrl address() {
    return BackendUrl.parse(url());
  }

  LockClient connect() {
    System.setProperty("org.slf4j.simpleLogger.defaultLogLevel", verbose ? "warn" : "off");
    if (!verbose) {
      LogManager.getLogManager().reset(); // gRPC and JNA log there.
    }
    if (address().scheme().equals("memory")) {
      throw new LockConfigurationException(
          "memory: locks within one process, so it would keep nobody out; give a server's URL");
    }
    // As configuration, so that HOLDFAST_USER and HOLDFAST_PASSWORD apply as they do in a program.
    System.setProperty("holdfast.url", url());
    return LockClient.connect();
  }

  private String url() {
    String chosen = url != null ? url : System.getenv("HOLDFAST_URL");
    if (chosen == null || chosen.isBlank()) {
      throw new LockConfigurationException(
          "No lock store: give --url or set HOLDFAST_URL, such as redis://localhost:6379");
    }
    return chosen;
  }
}
