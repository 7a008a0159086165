package dev.holdfast.bench;

import dev.holdfast.DistributedLock;
import dev.holdfast.Lease;
import dev.holdfast.LockClient;
import dev.holdfast.tck.Relay;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.IntStream;

/**
 * A process with many claims, which then dies. Its claims stay for their TTL, and since it sends
 * nothing more, the server's counts are those of the clients under test.
 */
final class Crowd {
  static final Duration PATIENCE = Duration.ofMinutes(5);

  /** A client places its async claims on a name one by one, so several fill a queue sooner. */
  private static final int MOST_CLIENTS = 16;

  /** It stays open, so that the dead clients' port cannot pass to another server. */
  private final Relay link = new Relay();

  private final Fleet fleet;

  Crowd(Store store, int port, Duration ttl, int claims) {
    String url = store.urlForCosts(link.forward(Store.HOST, port));
    fleet =
        new Fleet(
            patient(url).ttl(ttl).turn(Duration.ZERO), Math.min(MOST_CLIENTS, 1 + claims / 100));
  }

  /** A cost that is not flat should show as a figure, and not as a timeout. */
  static LockClient.Builder patient(String url) {
    return LockClient.builder().url(url).timeout(Duration.ofSeconds(30));
  }

  /** Returns once all are held. */
  void hold(int count, Function<LockClient, DistributedLock> lock) {
    ask(count, lock).forEach(CompletableFuture::join);
  }

  /** Returns at once. Each attempt places a claim of its own. */
  List<CompletableFuture<Lease>> ask(int count, Function<LockClient, DistributedLock> lock) {
    return IntStream.range(0, count)
        .mapToObj(
            i -> lock.apply(fleet.clients.get(i % fleet.clients.size())).acquireAsync(PATIENCE))
        .toList();
  }

  void die() {
    link.refuse();
    // Closing ends its threads, but may first wait for the store that it can no longer reach.
    new Thread(fleet::close).start();
  }
}
