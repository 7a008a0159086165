package dev.holdfast.zookeeper;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.BackendUnavailableException;
import dev.holdfast.spi.ClaimState;
import dev.holdfast.spi.StoreContext;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.KeeperException.Code;
import org.apache.zookeeper.Op;
import org.apache.zookeeper.OpResult;
import org.apache.zookeeper.data.Stat;
import org.jspecify.annotations.Nullable;

/**
 * Places and removes the claims of one ZooKeeper session. All but {@link #wire()} and {@link
 * #reserve} is confined to that wire's series, and carries on by itself when its caller has stopped
 * waiting.
 */
final class Session {
  /**
   * When a session ends, the leader logs all of its paths as one record. Servers cannot read one
   * above twice jute.maxbuffer, 2 MB by default, and then neither follow nor restart.
   */
  static final int MAX_PATH_BYTES = 1_600_000;

  /** The sequence number, and the length that precedes a path in that record. */
  private static final int BYTES_BEYOND_PREFIX = 15;

  private final AtomicLong pathBytes = new AtomicLong();
  private final Wire wire;
  private final Layout layout;
  private final StoreContext context;
  private final WriteCombiner writes;
  private final LockNodes lockNodes;
  private final Orphans orphans;
  private final Map<String, WaitingLine> lines = new HashMap<>();

  Session(Wire wire, Layout layout, StoreContext context) {
    this.wire = wire;
    this.layout = layout;
    this.context = context;
    this.writes = new WriteCombiner(wire);
    this.lockNodes = new LockNodes(wire, layout);
    this.orphans = new Orphans(wire, context);
  }

  Wire wire() {
    return wire;
  }

  /** Makes room for a claim until its removal, or throws if the session is full. */
  void reserve(OwnClaim own) {
    int bytes = pathBytesOf(own);
    if (pathBytes.addAndGet(bytes) > MAX_PATH_BYTES) {
      pathBytes.addAndGet(-bytes);
      throw new BackendUnavailableException(
          "This client's ZooKeeper session is full: the paths of its claims may take %d bytes"
              .formatted(MAX_PATH_BYTES));
    }
  }

  private static int pathBytesOf(OwnClaim own) {
    return own.pathPrefix().getBytes(UTF_8).length + BYTES_BEYOND_PREFIX;
  }

  /** Stores a claim, grants it if that is due, and reports the length of its queue. */
  void place(OwnClaim own, boolean willWait, Consumer<Reply<Integer>> then) {
    if (!lockNodes.enter(own.lockPath()) && layout.ownsLockNodes()) {
      wire.create(own.lockPath(), Wire.NO_DATA, CreateMode.CONTAINER, reply -> {});
    }
    new Placement(own, willWait, then.andThen(own.placement()::complete)).send();
  }

  /** Reads a lock's queue and grants what is due. */
  void refresh(String lockPath, Consumer<Reply<Integer>> then) {
    line(lockPath).refresh(then);
  }

  /**
   * Removes a claim, once however often it is called. The reply says that the node is missing only
   * if no earlier try can have worked.
   */
  void remove(OwnClaim own) {
    if (own.isAbandoned()) {
      return;
    }
    own.abandon();
    Consumer<Reply<Void>> then =
        reply -> {
          pathBytes.addAndGet(-pathBytesOf(own));
          own.removal().complete(reply);
        };
    if (!own.isStored()) {
      // A placement that is still in doubt undoes itself. Until then its node may be in the queue.
      lockNodes.leave(own.lockPath());
      var unused = own.placement().thenRun(() -> then.accept(Reply.of(Code.OK, own.lockPath())));
      return;
    }
    boolean holdsAlone =
        own.claim().limit() == 1 && own.state().status() == ClaimState.Status.GRANTED;
    delete(own, holdsAlone && lockNodes.wasContended(own.lockPath()), then);
    WaitingLine line = lines.get(own.lockPath());
    if (line != null) {
      line.leave(own);
    }
  }

  private void delete(OwnClaim own, boolean marked, Consumer<Reply<Void>> then) {
    writes.write(
        marked
            ? Succession.markedRelease(own.path())
            : List.of(Op.delete(own.path(), Wire.ANY_VERSION)),
        null,
        reply -> {
          if (marked && reply.code() == Code.NOAUTH) {
            delete(own, false, then); // A borrowed client's ACLs may forbid writing to a claim.
            return;
          }
          lockNodes.leave(own.lockPath());
          if (reply.isLost()) {
            own.noteLostDelete();
            orphans.delete(own.path(), then);
            return;
          }
          if (!reply.isOkOrMissing()) {
            orphans.delete(own.path(), again -> {});
          }
          then.accept(reply.withoutBody());
        });
  }

  /** Deletes a node ahead of later requests, or else as soon as the server can be reached. */
  void deleteOrphan(String path, Consumer<Reply<Void>> then) {
    wire.delete(
        path,
        reply -> {
          if (reply.isOkOrMissing()) {
            then.accept(reply);
          } else {
            orphans.delete(path, then);
          }
        });
  }

  /** Deletes what nobody needs any more. */
  void tidy() {
    writes.flush();
    orphans.sweep();
    lockNodes.deleteIdle();
  }

  private WaitingLine line(String lockPath) {
    return lines.computeIfAbsent(
        lockPath, path -> new WaitingLine(wire, path, idle -> lines.remove(path, idle)));
  }

  private boolean hasWaiters(String lockPath) {
    WaitingLine line = lines.get(lockPath);
    return line != null && line.hasWaiters();
  }

  /** The steps from a new claim to its first answer. */
  private final class Placement {
    /** Creating a node that exists can be denied too, so one denial does not explain a miss. */
    private static final int MISSES_BEFORE_BLAMING_ACLS = 3;

    private static final int LENGTH_UNKNOWN = 0;

    private final OwnClaim own;
    private final String lockPath;
    private final boolean willWait;
    private final Consumer<Reply<Integer>> then;
    private int misses;
    private @Nullable Reply<?> refusedParent;

    Placement(OwnClaim own, boolean willWait, Consumer<Reply<Integer>> then) {
      this.own = own;
      this.lockPath = own.lockPath();
      this.willWait = willWait;
      this.then = then;
    }

    void send() {
      if (own.isAbandoned()) {
        then.accept(Reply.of(Code.OPERATIONTIMEOUT, lockPath));
        return;
      }
      byte[] data = layout.claimData(own.claim().key(), context.owner());
      if (!layout.ownsLockNodes() || (lockNodes.wasContended(lockPath) && !hasWaiters(lockPath))) {
        createAndList(data);
      } else {
        createAndCount(data);
      }
    }

    private void createAndList(byte[] data) {
      writes.flush();
      wire.create(
          own.pathPrefix(),
          data,
          CreateMode.EPHEMERAL_SEQUENTIAL,
          reply -> {
            if (reply.isOk()) {
              stored(reply.value(), LENGTH_UNKNOWN);
            } else {
              failed(reply);
            }
          });
      refresh(lockPath, reply -> {});
    }

    /**
     * Writing to the lock node returns its number of children and the transaction's id. So a claim
     * that is alone needs no read, and can share its request with claims on other names.
     */
    private void createAndCount(byte[] data) {
      writes.write(
          List.of(
              wire.createOp(own.pathPrefix(), data, CreateMode.EPHEMERAL_SEQUENTIAL),
              Op.setData(lockPath, Wire.NO_DATA, Wire.ANY_VERSION)),
          lockPath,
          reply -> {
            if (!reply.isOk()) {
              failed(reply);
              return;
            }
            String path = ((OpResult.CreateResult) reply.value().get(0)).getPath();
            Stat lock = ((OpResult.SetDataResult) reply.value().get(1)).getStat();
            stored(
                new Wire.Created(Layout.lastSegment(path), lock.getMzxid()), lock.getNumChildren());
          });
    }

    private void stored(Wire.Created node, int length) {
      own.stored(node);
      if (own.isAbandoned()) {
        deleteOrphan(own.path(), reply -> {});
        then.accept(Reply.of(Code.OPERATIONTIMEOUT, lockPath));
      } else if (length == 1) {
        own.grant();
        answer(new Reply<>(Code.OK, lockPath, length));
      } else if (length > QueueNode.MAX_PER_LOCK) {
        answer(new Reply<>(Code.OK, lockPath, length));
      } else if (length != LENGTH_UNKNOWN && willWait && hasWaiters(lockPath)) {
        // Its turn cannot come before theirs, and the line reads on from there.
        line(lockPath).join(own);
        answer(new Reply<>(Code.OK, lockPath, length));
      } else {
        line(lockPath).join(own);
        refresh(lockPath, this::answer);
      }
    }

    private void answer(Reply<Integer> length) {
      if (length.isOk()) {
        lockNodes.setContended(lockPath, length.value() > 1);
      }
      then.accept(length);
    }

    private void failed(Reply<?> reply) {
      if (reply.isLost()) {
        orphans.undoCreate(own, this::sendAgainIfUndone);
      } else if (!reply.isMissing()) {
        then.accept(Reply.of(reply.code(), lockPath));
      } else if (++misses >= MISSES_BEFORE_BLAMING_ACLS && refusedParent != null) {
        then.accept(refusedParent.withoutBody());
      } else {
        // The name is new, or its empty lock node was deleted a moment ago.
        refusedParent = null;
        wire.createAll(lockPath, this::noteParent);
        send();
      }
    }

    private void noteParent(Reply<?> reply) {
      if (reply.isOk() || reply.code() == Code.NODEEXISTS) {
        refusedParent = null;
      } else if (!reply.isMissing() && !reply.isLost()) {
        refusedParent = reply;
      }
    }

    private void sendAgainIfUndone(Reply<Void> undone) {
      if (undone.isOk()) {
        send();
      } else {
        then.accept(undone.withoutBody());
      }
    }
  }
}
