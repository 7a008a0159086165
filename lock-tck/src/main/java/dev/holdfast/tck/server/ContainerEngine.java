package dev.holdfast.tck.server;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.testcontainers.DockerClientFactory;

/** Finds out once whether Testcontainers has an engine to talk to. */
final class ContainerEngine {
  // Testcontainers takes seconds to give up, so it is asked only if there is a sign of an engine.
  private static final boolean ANSWERS =
      mayExist() && DockerClientFactory.instance().isDockerAvailable();

  private ContainerEngine() {}

  static boolean answers() {
    return ANSWERS;
  }

  private static boolean mayExist() {
    String home = System.getProperty("user.home");
    return System.getenv("DOCKER_HOST") != null
        || Stream.of(
                Path.of("/var/run/docker.sock"),
                Path.of(System.getenv().getOrDefault("XDG_RUNTIME_DIR", "/run"), "docker.sock"),
                Path.of(home, ".docker/run/docker.sock"),
                Path.of(home, ".docker/desktop/docker.sock"),
                Path.of(home, ".testcontainers.properties"))
            .anyMatch(Files::exists);
  }
}
