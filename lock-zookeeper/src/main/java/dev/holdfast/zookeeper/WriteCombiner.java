package dev.holdfast.zookeeper;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.zookeeper.KeeperException.Code;
import org.apache.zookeeper.Op;
import org.apache.zookeeper.OpResult;
import org.jspecify.annotations.Nullable;

/**
 * Sends the writes that pile up behind unanswered ones as one transaction. Nothing waits for a
 * batch to fill. Confined to the session's series.
 */
final class WriteCombiner {
  private record Write(
      List<Op> ops, @Nullable String joinedLock, Consumer<Reply<List<OpResult>>> then) {}

  /**
   * With fewer, writes wait out the network's round trips; with more, transactions get too small.
   */
  private static final int MAX_IN_FLIGHT = 4;

  /** Keeps a transaction of the largest claims at half of a server's default packet limit. */
  private static final int MAX_WRITES = 100;

  private final Wire wire;
  private List<Write> waiting = new ArrayList<>();
  private int inFlight;

  WriteCombiner(Wire wire) {
    this.wire = wire;
  }

  /**
   * Sends operations that succeed or fail together.
   *
   * @param joinedLock the lock node that they add a claim to, if any
   */
  void write(List<Op> ops, @Nullable String joinedLock, Consumer<Reply<List<OpResult>>> then) {
    waiting.add(new Write(ops, joinedLock, then));
    if (inFlight < MAX_IN_FLIGHT) {
      flush();
    }
  }

  /** Sends all that waits, so that the next request comes after it. */
  void flush() {
    if (waiting.isEmpty()) {
      return;
    }
    List<Write> writes = waiting;
    waiting = new ArrayList<>();
    Set<String> joined = new HashSet<>();
    int from = 0;
    for (int i = 0; i < writes.size(); i++) {
      String lock = writes.get(i).joinedLock();
      // Two claims on one name in one transaction would get the same grant number.
      if (i - from == MAX_WRITES || (lock != null && joined.contains(lock))) {
        send(writes.subList(from, i));
        from = i;
        joined.clear();
      }
      if (lock != null) {
        joined.add(lock);
      }
    }
    send(writes.subList(from, writes.size()));
  }

  private void send(List<Write> batch) {
    List<Op> ops = new ArrayList<>();
    batch.forEach(write -> ops.addAll(write.ops()));
    inFlight++;
    wire.multi(
        ops,
        reply -> {
          inFlight--;
          if (!reply.isOk() && reply.body() != null && batch.size() > 1) {
            // One write was refused and nothing was applied. The others must not share its fate.
            batch.forEach(write -> send(List.of(write)));
          } else {
            distribute(batch, reply);
          }
          if (inFlight < MAX_IN_FLIGHT) {
            flush();
          }
        });
  }

  private static void distribute(List<Write> batch, Reply<List<OpResult>> reply) {
    int from = 0;
    for (Write write : batch) {
      String path = write.ops().get(0).getPath();
      int to = from + write.ops().size();
      write
          .then()
          .accept(
              reply.isOk()
                  ? new Reply<>(Code.OK, path, reply.value().subList(from, to))
                  : Reply.of(reply.code(), path));
      from = to;
    }
  }
}
