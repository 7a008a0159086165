package dev.holdfast.examples.sql;

import dev.holdfast.tck.history.HistoryCheck;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SqlHistoryTest {
  @Test
  void staysSafeUnderRandomFaults(@TempDir Path directory) throws Exception {
    try (H2Fixture fixture = new H2Fixture(directory)) {
      HistoryCheck.of(fixture).fault("database restart", random -> fixture.restart()).run();
    }
  }
}
