package dev.holdfast.etcd;

import dev.holdfast.tck.history.HistoryCheck;
import dev.holdfast.tck.server.EtcdServer;
import org.junit.jupiter.api.Test;

class EtcdHistoryTest {
  @Test
  void historyUnderFaultsKeepsTheContract() throws Exception {
    try (EtcdFixture fixture = new EtcdFixture(new EtcdServer().start())) {
      HistoryCheck.of(fixture).run();
    }
  }
}
