package dev.holdfast.etcd;

import static dev.holdfast.etcd.EtcdFixture.WAIT;
import static dev.holdfast.etcd.EtcdFixture.get;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.holdfast.ClaimInfo;
import dev.holdfast.Lease;
import dev.holdfast.LockClient;
import dev.holdfast.tck.Await;
import dev.holdfast.tck.ChildProcess;
import dev.holdfast.tck.server.EtcdServer;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Timeout(120)
class EtcdctlLockTest {
  private static EtcdFixture etcd;

  @BeforeAll
  static void start() {
    etcd = new EtcdFixture(new EtcdServer().start());
  }

  @AfterAll
  static void stop() {
    etcd.close();
  }

  @ParameterizedTest
  @CsvSource({"holdfast, holdfast/theirs", "'', theirs"})
  void etcdctlKeepsUsOutUntilItReleases(String namespace, String theirName) throws Exception {
    try (LockClient locks = EtcdFixture.client(etcd.url()).namespace(namespace).connect();
        ChildProcess etcdctl = Etcdctl.start(etcd.server(), "lock", theirName)) {
      String key = etcdctl.process().inputReader(UTF_8).readLine();
      assertTrue(key.startsWith(theirName + "/"), key);

      assertEquals(Optional.empty(), locks.lock("theirs").tryAcquire());
      assertEquals(Optional.empty(), locks.sharedLock("theirs").tryAcquire());
      ClaimInfo holder = locks.inspect("theirs").get(0);
      assertEquals(key, theirName + "/" + holder.id());
      assertEquals(List.of(true, 1, ""), List.of(holder.held(), holder.limit(), holder.owner()));

      CompletableFuture<Lease> waiter = locks.lock("theirs").acquireAsync(WAIT);
      Await.until("we are queued", () -> locks.inspect("theirs").size() == 2);
      assertFalse(waiter.isDone());
      etcdctl.stop();
      get(waiter).close();
    }
  }

  @ParameterizedTest
  @CsvSource({"holdfast, holdfast/ours", "'', ours"})
  void weKeepEtcdctlOutUntilWeRelease(String namespace, String theirName) throws Exception {
    try (LockClient locks = EtcdFixture.client(etcd.url()).namespace(namespace).connect()) {
      Lease lease = locks.lock("ours").acquire();
      Await.until("earlier watches have ended", () -> etcd.watches() == 0);
      try (ChildProcess etcdctl = Etcdctl.start(etcd.server(), "lock", theirName)) {
        Await.until("etcdctl watches our key", () -> etcd.watches() == 1);
        assertEquals(0, etcdctl.process().getInputStream().available());

        lease.close();
        String key = etcdctl.process().inputReader(UTF_8).readLine();
        assertTrue(key.startsWith(theirName + "/"), key);
        etcdctl.stop();
      }
    }
  }
}
