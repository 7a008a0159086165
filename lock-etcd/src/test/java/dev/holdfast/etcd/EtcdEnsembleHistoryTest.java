package dev.holdfast.etcd;

import dev.holdfast.tck.history.HistoryCheck;
import org.junit.jupiter.api.Test;

class EtcdEnsembleHistoryTest {
  @Test
  void historyUnderClusterFaultsKeepsTheContract() throws Exception {
    try (EtcdEnsemble cluster = new EtcdEnsemble()) {
      HistoryCheck.of(cluster)
          .fault("kill the leader", random -> cluster.crash(cluster.leader()))
          .fault(
              "isolate the clients' member",
              random -> {
                cluster.isolate(cluster.busiest());
                // Some isolations end within a lease, and some outlast it.
                Thread.sleep(random.nextLong(cluster.ttl().toMillis()));
                cluster.heal();
              })
          .fault("restart the members in turn", random -> cluster.members.forEach(cluster::crash))
          .fault("compact", random -> cluster.compact())
          .run();
    }
  }
}
