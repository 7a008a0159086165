package dev.holdfast.tck.server;

import com.github.dockerjava.api.DockerClient;
import com.github.dockerjava.api.command.InspectContainerResponse.ContainerState;
import dev.holdfast.tck.Await;
import java.util.List;
import org.testcontainers.containers.GenericContainer;
import org.testcontainers.containers.wait.strategy.AbstractWaitStrategy;
import org.testcontainers.utility.DockerImageName;

/** Runs a server in one container, which keeps its files and its host port across restarts. */
final class ContainerRunner implements Runner {
  private final GenericContainer<?> container;
  private volatile int earlierLogLength;

  ContainerRunner(String image, int port, List<String> command) {
    container = new GenericContainer<>(DockerImageName.parse(image));
    container.setCommand(command.toArray(String[]::new));
    container.setPortBindings(List.of(Ports.LOOPBACK + ":" + port + ":" + port));
    container.setWaitStrategy(
        new AbstractWaitStrategy() {
          @Override
          protected void waitUntilReady() {
            // ServerProcess waits, in the same way for the first start and for later ones.
          }
        });
  }

  @Override
  public void launch() {
    if (container.getContainerId() == null) {
      container.start();
    } else {
      earlierLogLength = container.getLogs().length();
      docker().startContainerCmd(container.getContainerId()).exec();
    }
  }

  @Override
  public boolean isRunning() {
    return container.getContainerId() != null
        && (Boolean.TRUE.equals(state().getRunning()) || isPaused());
  }

  @Override
  public String log() {
    String log = container.getLogs();
    return log.substring(Math.min(earlierLogLength, log.length()));
  }

  @Override
  public void pause() {
    docker().pauseContainerCmd(container.getContainerId()).exec();
  }

  @Override
  public void resume() {
    if (isPaused()) {
      docker().unpauseContainerCmd(container.getContainerId()).exec();
    }
  }

  @Override
  public void stop() {
    end("TERM");
  }

  @Override
  public void kill() {
    end("KILL");
  }

  @Override
  public void close() {
    container.stop();
  }

  private void end(String signal) {
    if (isRunning()) {
      resume();
      docker().killContainerCmd(container.getContainerId()).withSignal(signal).exec();
      Await.until("the container has stopped", () -> !isRunning());
    }
  }

  private boolean isPaused() {
    return Boolean.TRUE.equals(state().getPaused());
  }

  private ContainerState state() {
    return container.getCurrentContainerInfo().getState();
  }

  private DockerClient docker() {
    return container.getDockerClient();
  }
}
