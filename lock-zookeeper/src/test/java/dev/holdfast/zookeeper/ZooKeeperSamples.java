package dev.holdfast.zookeeper;

import dev.holdfast.LockClient;
import org.apache.curator.framework.CuratorFramework;

/** The code that docs/zookeeper.md shows. */
final class ZooKeeperSamples {
  private ZooKeeperSamples() {}

  static LockClient onTheApplicationsCurator(CuratorFramework curator) {
    LockClient locks = LockClient.builder().backend(ZooKeeperBackend.of(curator)).connect();
    return locks;
  }
}
