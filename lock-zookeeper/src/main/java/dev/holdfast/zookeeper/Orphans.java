package dev.holdfast.zookeeper;

import dev.holdfast.spi.StoreContext;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.zookeeper.KeeperException.Code;

/**
 * Deletes the nodes that a broken connection may have left without an owner, which would block
 * their locks for as long as the session lives. Confined to the session's series.
 *
 * <p>The ZooKeeper client reports the fate of every request, so only those that it lost are in
 * doubt. Looking for just these needs no list of the session's nodes, which could exceed a packet.
 * Replies drive the work, so it goes on in a borrowed session after the lock client has closed.
 */
final class Orphans {
  /** A server drops an old connection's requests; this covers those it had begun to read. */
  private static final int TTLS_TO_KEEP_LOOKING = 2;

  private static final class Doubt {
    final Consumer<Consumer<Reply<Void>>> cleanUp;
    final boolean mayArriveLate;
    final Consumer<Reply<Void>> then;
    boolean settled;
    long settledAt;

    Doubt(
        Consumer<Consumer<Reply<Void>>> cleanUp,
        boolean mayArriveLate,
        Consumer<Reply<Void>> then) {
      this.cleanUp = cleanUp;
      this.mayArriveLate = mayArriveLate;
      this.then = then;
    }
  }

  private final Wire wire;
  private final StoreContext context;
  private final Set<Doubt> doubts = new LinkedHashSet<>();
  private boolean sweeping;

  Orphans(Wire wire, StoreContext context) {
    this.wire = wire;
    this.context = context;
  }

  /** Deletes a node as soon as the server can be reached. */
  void delete(String path, Consumer<Reply<Void>> then) {
    doubts.add(new Doubt(done -> wire.delete(path, done), false, then));
    sweep();
  }

  /** Deletes what a lost request to create this claim made, now and at the next renewals. */
  void undoCreate(OwnClaim own, Consumer<Reply<Void>> then) {
    doubts.add(new Doubt(done -> deleteStrays(own, done), true, then));
    sweep();
  }

  void sweep() {
    if (sweeping || doubts.isEmpty()) {
      return;
    }
    sweeping = true;
    // A write first: the new server may lag, and only reads after a write are sure to be current.
    // While there is no connection it fails once per attempt to connect, which paces this loop.
    wire.heartbeat(
        barrier -> {
          sweeping = false;
          if (barrier.isLost()) {
            sweep();
            return;
          }
          for (Doubt doubt : new ArrayList<>(doubts)) {
            doubt.cleanUp.accept(reply -> cleanedUp(doubt, reply));
          }
        });
  }

  private void cleanedUp(Doubt doubt, Reply<Void> reply) {
    if (reply.isLost()) {
      sweep();
      return;
    }
    long now = context.nanoTime();
    if (!doubt.settled) {
      doubt.settled = true;
      doubt.settledAt = now;
      doubt.then.accept(reply.isMissing() ? Reply.of(Code.OK, reply.path()) : reply);
    }
    boolean waitedEnough = now - doubt.settledAt >= TTLS_TO_KEEP_LOOKING * wire.ttlNanos();
    if (!wire.isAlive() || (reply.isOkOrMissing() && (!doubt.mayArriveLate || waitedEnough))) {
      doubts.remove(doubt);
    }
  }

  private void deleteStrays(OwnClaim own, Consumer<Reply<Void>> then) {
    String prefix = QueueNode.prefixOf(own.claim());
    wire.children(
        own.lockPath(),
        null,
        children -> {
          if (!children.isOk()) {
            then.accept(children.withoutBody());
            return;
          }
          // If a later try made a node that is in this list, its reply came first.
          List<String> strays =
              children.value().stream()
                  .filter(name -> name.startsWith(prefix))
                  .filter(name -> !own.isStored() || !name.equals(own.nodeName()))
                  .toList();
          if (strays.isEmpty()) {
            then.accept(children.withoutBody());
            return;
          }
          wire.delete(
              own.lockPath() + "/" + strays.get(0),
              deleted -> {
                if (deleted.isOkOrMissing() && strays.size() > 1) {
                  deleteStrays(own, then);
                } else {
                  then.accept(deleted);
                }
              });
        });
  }
}
