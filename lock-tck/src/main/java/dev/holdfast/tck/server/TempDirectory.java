package dev.holdfast.tck.server;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/** A directory that closing deletes. */
record TempDirectory(Path path) implements AutoCloseable {
  static TempDirectory create(String purpose) {
    try {
      return new TempDirectory(Files.createTempDirectory("holdfast-" + purpose + "-"));
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }

  Path write(String name, List<String> lines) {
    try {
      return Files.write(path.resolve(name), lines);
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }

  @Override
  public void close() {
    if (!Files.exists(path)) {
      return;
    }
    try (Stream<Path> files = Files.walk(path)) {
      for (Path file : files.sorted(Comparator.reverseOrder()).toList()) {
        Files.delete(file);
      }
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }
}
