package dev.holdfast.tck.server;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * One Redis or Valkey server: {@code new RedisServer().start()}. It saves nothing unless an
 * argument says so, so a restart forgets all keys.
 *
 * <p>It runs the binary that {@code HOLDFAST_REDIS_SERVER} names; else, if a container engine
 * answers, the image {@code HOLDFAST_REDIS_IMAGE} (default {@code redis:7.4-alpine}); else {@code
 * redis-server} from the path.
 */
public final class RedisServer extends ServerProcess {
  private static final String PROGRAM = "redis-server";

  private final List<String> arguments = new ArrayList<>();
  private final List<String> config = new ArrayList<>();
  private Optional<String> binary = variable("HOLDFAST_REDIS_SERVER");

  /** Makes a server that is not yet started. */
  public RedisServer() {
    super("redis");
  }

  /** Rules out a container, for a server that must reach its peers or read local files. */
  public RedisServer fromBinary() {
    return fromBinary(binary.orElse(PROGRAM));
  }

  /** Runs this program, whatever the environment says. */
  public RedisServer fromBinary(String program) {
    binary = Optional.of(program);
    return this;
  }

  /** Adds arguments, such as {@code "--requirepass", "secret"}, which override the defaults. */
  public RedisServer arguments(String... more) {
    arguments.addAll(List.of(more));
    return this;
  }

  /**
   * Adds lines to the configuration file, which a Sentinel needs, and rules out a container. The
   * file is written once, so what the server rewrites in it survives a restart.
   */
  public RedisServer config(String... lines) {
    config.addAll(List.of(lines));
    return fromBinary();
  }

  @Override
  public RedisServer start() {
    super.start();
    return this;
  }

  @Override
  public String url() {
    return "redis://" + address();
  }

  @Override
  protected List<String> command() {
    Path file = directory().resolve("redis.conf");
    if (!Files.exists(file)) {
      files.write("redis.conf", config);
    }
    return commandLine(binary.orElse(PROGRAM), file.toString(), "--bind", Ports.LOOPBACK);
  }

  @Override
  Runner newRunner() {
    if (binary.isPresent() || !ContainerEngine.answers()) {
      return super.newRunner();
    }
    return new ContainerRunner(
        variable("HOLDFAST_REDIS_IMAGE").orElse("redis:7.4-alpine"),
        port(),
        commandLine(PROGRAM, "--protected-mode", "no"));
  }

  private List<String> commandLine(String... start) {
    List<String> command = new ArrayList<>(List.of(start));
    command.addAll(List.of("--port", Integer.toString(port()), "--save", ""));
    command.addAll(arguments);
    return command;
  }

  // The log tells it for every set-up, whereas a PING would need the server's TLS settings.
  @Override
  protected boolean isReady() {
    String log = log();
    return (log.contains("Ready to accept connections") || log.contains("Sentinel ID is"))
        && isListening();
  }
}
