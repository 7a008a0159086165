package dev.holdfast.tck.server;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.tck.ChildProcess;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;

/** Runs a server as a child process, in its own directory. */
final class LocalRunner implements Runner {
  private final Path directory;
  private final Path logFile;
  private final Supplier<List<String>> command;
  private volatile Optional<ChildProcess> child = Optional.empty();

  LocalRunner(Path directory, Supplier<List<String>> command) {
    this.directory = directory;
    this.logFile = directory.resolve("server.log");
    this.command = command;
  }

  @Override
  public void launch() {
    child =
        Optional.of(
            ChildProcess.start(
                new ProcessBuilder(command.get())
                    .directory(directory.toFile())
                    .redirectErrorStream(true)
                    .redirectOutput(logFile.toFile())));
  }

  @Override
  public boolean isRunning() {
    return child.filter(running -> running.process().isAlive()).isPresent();
  }

  @Override
  public String log() {
    try {
      return new String(Files.readAllBytes(logFile), UTF_8);
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }

  @Override
  public void pause() {
    child.ifPresent(ChildProcess::pause);
  }

  @Override
  public void resume() {
    child.ifPresent(ChildProcess::resume);
  }

  @Override
  public void stop() {
    child.ifPresent(ChildProcess::stop);
  }

  @Override
  public void kill() {
    child.ifPresent(ChildProcess::kill);
  }

  @Override
  public void close() {
    kill();
  }
}
