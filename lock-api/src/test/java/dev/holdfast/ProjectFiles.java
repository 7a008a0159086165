package dev.holdfast;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** The files of the whole checkout. */
final class ProjectFiles {
  static final Path ROOT = Path.of("..").toAbsolutePath().normalize();

  private ProjectFiles() {}

  /** Leaves out build output, which other modules may be writing meanwhile. */
  static List<Path> files(String ending) throws IOException {
    List<Path> found = new ArrayList<>();
    collect(ROOT, ending, found);
    return found;
  }

  private static void collect(Path folder, String ending, List<Path> found) throws IOException {
    try (Stream<Path> entries = Files.list(folder)) {
      for (Path entry : entries.toList()) {
        String name = entry.getFileName().toString();
        if (name.endsWith(ending)) {
          found.add(entry);
        } else if (Files.isDirectory(entry) && !name.equals("target") && !name.startsWith(".")) {
          collect(entry, ending, found);
        }
      }
    }
  }
}
