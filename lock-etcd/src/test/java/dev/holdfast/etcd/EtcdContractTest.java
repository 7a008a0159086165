package dev.holdfast.etcd;

import dev.holdfast.tck.BackendFixture;
import dev.holdfast.tck.LockContract;
import dev.holdfast.tck.server.EtcdServer;
import org.junit.jupiter.api.parallel.Isolated;

@Isolated
class EtcdContractTest extends LockContract {
  @Override
  protected BackendFixture startFixture() {
    return new EtcdFixture(new EtcdServer().start());
  }
}
