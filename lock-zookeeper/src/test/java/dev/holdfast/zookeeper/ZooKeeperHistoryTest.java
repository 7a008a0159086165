package dev.holdfast.zookeeper;

import dev.holdfast.tck.history.HistoryCheck;
import org.junit.jupiter.api.Test;

class ZooKeeperHistoryTest {
  @Test
  void historyUnderRandomFaultsHasNoViolation() throws Exception {
    try (ZooKeeperFixture fixture = ZooKeeperFixture.standalone()) {
      HistoryCheck.of(fixture).run();
    }
  }
}
