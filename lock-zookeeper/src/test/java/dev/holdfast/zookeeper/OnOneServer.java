package dev.holdfast.zookeeper;

import dev.holdfast.LockClient;
import dev.holdfast.tck.Await;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.TestInstance;

/** Tests that share a standalone server, each in a namespace of its own. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class OnOneServer {
  static final Duration PATIENCE = Await.PATIENCE;

  private static final AtomicInteger namespaces = new AtomicInteger();

  ZooKeeperFixture zk;

  @BeforeAll
  void startServer() {
    zk = ZooKeeperFixture.standalone();
  }

  @AfterAll
  void stopServer() {
    zk.close();
  }

  static String newNamespace() {
    return "ns" + namespaces.incrementAndGet();
  }

  static LockClient.Builder client(String url, String namespace) {
    return LockClient.builder().url(url).namespace(namespace).timeout(PATIENCE);
  }

  LockClient connect(String namespace) {
    return client(zk.url(), namespace).connect();
  }

  static <T> T get(CompletableFuture<T> future) throws Exception {
    return future.get(PATIENCE.toSeconds(), TimeUnit.SECONDS);
  }

  static void awaitClaims(LockClient client, String name, int count) {
    Await.until(name + " has " + count + " claims", () -> client.inspect(name).size() == count);
  }
}
