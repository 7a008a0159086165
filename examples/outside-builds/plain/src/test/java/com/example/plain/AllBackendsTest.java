package com.example.plain;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.holdfast.tck.server.EtcdServer;
import dev.holdfast.tck.server.RedisServer;
import dev.holdfast.tck.server.ServerProcess;
import dev.holdfast.tck.server.ZooKeeperServer;
import io.netty.util.Version;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class AllBackendsTest {
  @Test
  void eachBackendLocksInOneJvm() throws Exception {
    try (ServerProcess redis = new RedisServer();
        ServerProcess zooKeeper = new ZooKeeperServer();
        ServerProcess etcd = new EtcdServer()) {
      List<ServerProcess> servers = List.of(redis, etcd, zooKeeper);
      servers.forEach(ServerProcess::launch);
      for (ServerProcess server : servers) {
        server.awaitReady();
        long first = Locking.lockOnce(server.url());
        assertTrue(Locking.lockOnce(server.url()) > first, server::url);
      }
    }
  }

  @Test
  void allNettyJarsHaveOneVersion() {
    Map<String, Version> jars = Version.identify();
    assertTrue(jars.containsKey("netty-codec-http2"), jars::toString);
    assertEquals(
        1, jars.values().stream().map(Version::artifactVersion).distinct().count(), jars::toString);
  }
}
