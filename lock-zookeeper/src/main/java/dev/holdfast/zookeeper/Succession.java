package dev.holdfast.zookeeper;

import java.util.List;
import org.apache.zookeeper.Op;
import org.apache.zookeeper.WatchedEvent;
import org.apache.zookeeper.Watcher;
import org.apache.zookeeper.Watcher.Event.EventType;
import org.apache.zookeeper.Watcher.WatcherType;

/**
 * Lets an exclusive waiter enter on the event that the node directly ahead has left, with no read
 * in between. Confined to the session's series.
 *
 * <p>That event alone is too little. The waiter, its heir, must also know that:
 *
 * <ol>
 *   <li>Nobody was further ahead: the node left by a {@linkplain #markedRelease marked release}. A
 *       claim that gives up or is removed leaves no mark.
 *   <li>Its own node was still there. It watches that node, and one connection delivers events in
 *       the order of their transactions. A marked release deletes no other waiting claim. After a
 *       reconnection events come in any order.
 * </ol>
 */
final class Succession {
  final OwnClaim heir;

  private final Wire wire;
  private final String ahead;

  private long writtenAt = WatchedEvent.NO_ZXID;
  private boolean marked;
  private boolean heirIsWatched;
  private boolean inDoubt;

  Succession(Wire wire, OwnClaim heir, String ahead) {
    this.wire = wire;
    this.heir = heir;
    this.ahead = ahead;
  }

  /**
   * Returns the transaction by which an exclusive holder leaves. Its two events carry one zxid,
   * which no stray write to the node can imitate.
   */
  static List<Op> markedRelease(String path) {
    return List.of(
        Op.setData(path, Wire.NO_DATA, Wire.ANY_VERSION), Op.delete(path, Wire.ANY_VERSION));
  }

  /** Sets the watches, which must precede the one for the deletion of the node ahead. */
  void start(Watcher watcher) {
    wire.children(heir.path(), watcher, reply -> heirIsWatched = reply.isOk());
    wire.watchData(ahead, watcher);
  }

  /** Removes the watch on a node ahead that stays. The heir's own ends with its node. */
  void cancel() {
    wire.unwatch(ahead, WatcherType.Data);
  }

  void note(WatchedEvent event) {
    if (event.getType() == EventType.None || heir.path().equals(event.getPath())) {
      inDoubt = true;
    } else if (ahead.equals(event.getPath())) {
      if (event.getType() == EventType.NodeDataChanged) {
        writtenAt = event.getZxid();
      } else if (event.getType() == EventType.NodeDeleted) {
        // Servers before 3.9 send no zxid.
        marked = writtenAt != WatchedEvent.NO_ZXID && writtenAt == event.getZxid();
      }
    }
  }

  /** Tells whether the heir holds the lock, given that the node ahead has just left. */
  boolean isProven() {
    return heirIsWatched && !inDoubt && marked;
  }
}
