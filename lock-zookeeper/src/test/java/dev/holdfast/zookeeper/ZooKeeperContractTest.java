package dev.holdfast.zookeeper;

import dev.holdfast.LockClient;
import dev.holdfast.tck.BackendFixture;
import dev.holdfast.tck.LockContract;
import dev.holdfast.tck.server.ZooKeeperServer;
import java.util.List;
import java.util.Optional;

class ZooKeeperContractTest extends LockContract {
  @Override
  protected BackendFixture startFixture() {
    return new ZooKeeperFixture(List.of(new ZooKeeperServer().start())) {
      /** Only a node's ACL refuses a password, so this is a chroot that belongs to another. */
      @Override
      public Optional<String> urlWithWrongCredentials() {
        LockClient.connect("zookeeper://app:right@" + addresses() + "/guarded").close();
        return Optional.of("zookeeper://app:not-the-password@" + addresses() + "/guarded");
      }
    };
  }
}
