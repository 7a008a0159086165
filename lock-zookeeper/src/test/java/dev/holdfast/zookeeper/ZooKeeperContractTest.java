package dev.holdfast.zookeeper;

import dev.holdfast.tck.BackendFixture;
import dev.holdfast.tck.LockContract;

class ZooKeeperContractTest extends LockContract {
  @Override
  protected BackendFixture startFixture() {
    return ZooKeeperFixture.standalone();
  }
}
