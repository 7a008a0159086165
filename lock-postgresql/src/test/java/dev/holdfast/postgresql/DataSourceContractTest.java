package dev.holdfast.postgresql;

import dev.holdfast.tck.BackendFixture;
import dev.holdfast.tck.LockContract;
import org.junit.jupiter.api.Tag;

/** The contract on an application's own data source. */
@Tag("long")
class DataSourceContractTest extends LockContract {
  @Override
  protected BackendFixture startFixture() {
    return new PostgresFixture() {
      @Override
      public String url() {
        return server.url().replace("postgresql://", "datasource://");
      }
    };
  }
}
