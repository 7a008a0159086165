package dev.holdfast.zookeeper;

import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.holdfast.Lease;
import dev.holdfast.LockClient;
import dev.holdfast.tck.Await;
import dev.holdfast.tck.Relay;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** When the last of a queue of three enters on watch events alone, and when it must not. */
class SuccessionTest extends OnOneServer {
  /** The second's on the holder and itself; the third's two on the second, and one on itself. */
  private static final int WATCHES_PER_QUEUE = 5;

  private String namespace;
  private Relay relay;
  private LockClient first;
  private LockClient second;
  private LockClient third;

  private record Queue(
      String name, Lease holder, CompletableFuture<Lease> middle, CompletableFuture<Lease> last) {}

  @BeforeEach
  void connectClients() {
    namespace = newNamespace();
    relay = new Relay();
    first = connect(namespace);
    second = withoutPolling(namespace);
    third = withoutPolling(relay.route(zk.url()), namespace);
    awaitWatches(0);
  }

  @AfterEach
  void closeClients() {
    relay.heal();
    List.of(first, second, third).forEach(LockClient::close);
    relay.close();
  }

  @Test
  void aMarkedReleaseLetsTheNextInWithoutARequest() throws Exception {
    Queue queue = queueOn("a");
    awaitWatches(WATCHES_PER_QUEUE);
    relay.holdRequests();
    queue.holder.close();
    Lease middle = get(queue.middle);
    middle.close();
    assertTrue(get(queue.last).token() > middle.token());
  }

  @Test
  void aWaiterThatGivesUpLetsNobodyIn() throws Exception {
    Queue queue = queueOn("a");
    awaitWatches(WATCHES_PER_QUEUE);
    queue.middle.cancel(false);
    assertLastWaitsForTheHolder(queue);
  }

  @Test
  void aStrayWriteToAWaiterIsNoMark() throws Exception {
    Queue queue = queueOn("a");
    awaitWatches(WATCHES_PER_QUEUE);
    String lock = ZooKeeperFixture.lockPath(namespace, "a");
    QueueNode middle = QueueNode.parse(zk.operator().getChildren().forPath(lock)).get(1);
    zk.operator().setData().forPath(lock + "/" + middle.name());
    queue.middle.cancel(false);
    assertLastWaitsForTheHolder(queue);
  }

  @Test
  void aWaiterThatGivesUpLeavesNoWatch() throws Exception {
    Queue queue = queueOn("a");
    awaitWatches(WATCHES_PER_QUEUE);
    queue.last.cancel(false);
    awaitWatches(2);
  }

  @Test
  void aRemovedWaiterDoesNotEnterOnAMarkedRelease() throws Exception {
    Queue queue = queueOn("a");
    awaitWatches(WATCHES_PER_QUEUE);
    relay.holdRequests();
    assertTrue(first.forceRelease("a", first.inspect("a").get(2).id()));
    queue.holder.close();
    get(queue.middle).close();
    Lease rival = first.lock("a").acquire(PATIENCE);
    relay.heal();

    awaitClaims(first, "a", 2);
    assertFalse(queue.last.isDone());
    rival.close();
    assertTrue(get(queue.last).token() > rival.token());
  }

  /** The server then reports both deletions in the order of a hash set, hence the many names. */
  @Test
  void aWaiterThatWasRemovedWhileDisconnectedDoesNotEnter() throws Exception {
    List<CompletableFuture<Lease>> waiters = new ArrayList<>();
    List<Lease> holders = new ArrayList<>();
    for (int i = 0; i < 20; i++) {
      holders.add(first.lock("n" + i).acquire());
      waiters.add(third.lock("n" + i).acquireAsync(PATIENCE.multipliedBy(2)));
    }
    awaitWatches(2 * holders.size());
    relay.refuse();
    for (Lease holder : holders) {
      assertTrue(first.forceRelease(holder.name(), first.inspect(holder.name()).get(1).id()));
      holder.close();
      second.lock(holder.name()).acquire(PATIENCE);
    }
    relay.heal();

    holders.forEach(holder -> awaitClaims(first, holder.name(), 2));
    assertFalse(waiters.stream().anyMatch(CompletableFuture::isDone));
  }

  private Queue queueOn(String name) throws Exception {
    Lease holder = first.lock(name).acquire();
    CompletableFuture<Lease> middle = second.lock(name).acquireAsync(PATIENCE);
    awaitClaims(first, name, 2);
    return new Queue(name, holder, middle, third.lock(name).acquireAsync(PATIENCE));
  }

  private void assertLastWaitsForTheHolder(Queue queue) throws Exception {
    awaitClaims(first, queue.name, 2);
    Await.until("the last watches the holder and itself", () -> watchCount() == 2);
    assertFalse(queue.last.isDone());
    queue.holder.close();
    get(queue.last).verify();
  }

  private void awaitWatches(int count) {
    Await.until("the server has " + count + " watches", () -> watchCount() == count);
  }
}
