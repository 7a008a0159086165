package dev.holdfast.zookeeper;

import dev.holdfast.tck.Await;
import dev.holdfast.tck.history.HistoryCheck;
import dev.holdfast.tck.server.ZooKeeperServer;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class ZooKeeperEnsembleHistoryTest {
  /** Longer than the TTL, so that a member that is cut off still answers for expired sessions. */
  private static final int SYNC_LIMIT_TICKS = 30;

  @Test
  void historyUnderEnsembleFaultsHasNoViolation() throws Exception {
    try (Ensemble ensemble = Ensemble.start(SYNC_LIMIT_TICKS)) {
      HistoryCheck.of(ensemble)
          .fault("kill the leader", random -> killLeader(ensemble))
          .fault("isolate a holder's member", random -> isolateHolder(ensemble, random))
          .fault("restart in turn", random -> ensemble.servers.forEach(ZooKeeperServer::restart))
          .run();
    }
  }

  private static void killLeader(Ensemble ensemble) {
    ZooKeeperServer leader = ensemble.leader();
    leader.kill();
    ensemble.leader();
    leader.start();
  }

  private static void isolateHolder(Ensemble ensemble, Random random) throws InterruptedException {
    List<ZooKeeperServer> member = new ArrayList<>();
    Await.until("a lock is held", () -> ensemble.memberOfAHolder().map(member::add).isPresent());
    ensemble.isolate(member.get(0));
    long ttl = ensemble.ttl().toMillis();
    Thread.sleep(ttl + random.nextLong(ttl));
    ensemble.heal();
  }
}
