package dev.holdfast.examples.sql;

import dev.holdfast.tck.BackendFixture;
import dev.holdfast.tck.LockContract;
import java.nio.file.Path;
import org.junit.jupiter.api.io.TempDir;

class SqlContractTest extends LockContract {
  @TempDir static Path directory;

  @Override
  protected BackendFixture startFixture() throws Exception {
    return new H2Fixture(directory);
  }
}
