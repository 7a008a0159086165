package dev.holdfast.etcd;

import com.google.protobuf.ByteString;
import dev.holdfast.LockException;
import io.etcd.jetcd.api.RequestOp;
import io.etcd.jetcd.api.ResponseOp;
import io.etcd.jetcd.api.TxnRequest;
import io.etcd.jetcd.api.TxnResponse;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * Combines concurrent writes into transactions, since etcd pays per transaction: a Raft entry, a
 * disk sync and a gRPC call.
 *
 * <p>A write goes out at once, on its caller's thread, unless enough transactions are in flight
 * already. Then it leaves with all that have queued up when the next answer arrives.
 */
final class Writes {
  /** A second would only make the transactions smaller, and measures slower. */
  private static final int MAX_IN_FLIGHT = 1;

  /**
   * The outcome of one write.
   *
   * @param last the answer to its last operation
   * @param repeated whether an earlier try may have been applied
   */
  record Result(TxnResponse txn, ResponseOp last, boolean repeated) {}

  private final Transport transport;
  private final Deque<Write> queued = new ArrayDeque<>();
  private int inFlight;

  Writes(Transport transport) {
    this.transport = transport;
  }

  /** Creates a key in a name's queue, and reads that queue in the same step. */
  Result enqueue(String name, RequestOp put, RequestOp read, TimeLimit limit) {
    return run(new Write(name, List.of(put, read)), limit);
  }

  Result delete(ByteString key, TimeLimit limit) {
    return run(new Write(null, List.of(Ops.delete(key))), limit);
  }

  /** Deletes a key without waiting, for a caller that will notice if it stays. */
  void deleteInBackground(ByteString key) {
    submit(new Write(null, List.of(Ops.delete(key))));
  }

  private void submit(Write write) {
    List<Write> batch;
    synchronized (this) {
      queued.add(write);
      batch = inFlight < MAX_IN_FLIGHT ? takeBatch() : List.of();
    }
    send(batch);
  }

  private Result run(Write write, TimeLimit limit) {
    submit(write);
    try {
      return limit.await(write.result, this::sendPastStalledBatches);
    } catch (LockException failed) {
      synchronized (this) {
        queued.remove(write);
      }
      write.freeSlot.run();
      throw failed;
    }
  }

  private void sendPastStalledBatches() {
    send(takeBatch());
  }

  /** Takes no two new claims on one name: they would get one revision, and so tie. */
  private synchronized List<Write> takeBatch() {
    if (queued.isEmpty()) {
      return List.of();
    }
    List<Write> batch = new ArrayList<>();
    Set<String> names = new HashSet<>();
    int ops = 0;
    for (Iterator<Write> writes = queued.iterator(); writes.hasNext(); ) {
      Write write = writes.next();
      if (ops + write.ops.size() > Ops.MAX_PER_TXN) {
        break;
      }
      if (write.name == null || names.add(write.name)) {
        writes.remove();
        batch.add(write);
        ops += write.ops.size();
      }
    }
    // Deletions go first, so that each read shows its queue as the transaction leaves it.
    batch.sort(Comparator.comparing(write -> write.name != null));
    inFlight++;
    return batch;
  }

  private void send(List<Write> batch) {
    if (batch.isEmpty()) {
      return;
    }
    // A wrapped client may never answer, so the slot is also freed when a caller gives up.
    AtomicBoolean holdsSlot = new AtomicBoolean(true);
    Runnable freeSlot =
        () -> {
          if (holdsSlot.getAndSet(false)) {
            sendNext();
          }
        };
    batch.forEach(write -> write.freeSlot = freeSlot);
    commit(batch, freeSlot);
  }

  private void sendNext() {
    List<Write> next;
    synchronized (this) {
      inFlight--;
      next = inFlight < MAX_IN_FLIGHT ? takeBatch() : List.of();
    }
    send(next);
  }

  private void commit(List<Write> batch, Runnable whenAnswered) {
    TxnRequest.Builder request = TxnRequest.newBuilder();
    batch.forEach(write -> request.addAllSuccess(write.ops));
    Futures.then(
        transport.write(request.build()),
        response -> {
          whenAnswered.run();
          int answered = 0;
          for (Write write : batch) {
            answered += write.ops.size();
            write.result.complete(
                new Result(response, response.getResponses(answered - 1), write.repeated));
          }
        },
        failure -> {
          whenAnswered.run();
          batch.forEach(write -> failed(write, failure, batch.size() > 1));
        });
  }

  /** One write can make etcd refuse a whole transaction. Then each tries alone. */
  private void failed(Write write, Throwable failure, boolean hadCompany) {
    if (hadCompany && Errors.isRejection(failure)) {
      commit(List.of(write), () -> {});
    } else if (hadCompany && Errors.isNoSpace(failure) && write.name == null) {
      // A full etcd still deletes. The transaction that filled it may have been applied.
      write.repeated = true;
      commit(List.of(write), () -> {});
    } else {
      write.result.completeExceptionally(failure);
    }
  }

  private static final class Write {
    /** The name on which it creates a claim, or null for a deletion. */
    final @Nullable String name;

    final List<RequestOp> ops;
    final CompletableFuture<Result> result = new CompletableFuture<>();
    volatile Runnable freeSlot = () -> {};
    volatile boolean repeated;

    Write(@Nullable String name, List<RequestOp> ops) {
      this.name = name;
      this.ops = ops;
    }
  }
}
