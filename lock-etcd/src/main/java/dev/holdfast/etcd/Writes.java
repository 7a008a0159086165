package dev.holdfast.etcd;

import com.google.protobuf.ByteString;
import dev.holdfast.LockException;
import io.etcd.jetcd.api.Compare;
import io.etcd.jetcd.api.KeyValue;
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
  /**
   * With fewer, writes wait out the network's round trips; with more, transactions get too small.
   */
  private static final int MAX_IN_FLIGHT = 2;

  /**
   * The outcome of one write.
   *
   * @param txn it has not succeeded if the key was not as the write expected
   * @param last the answer to its last operation, or an empty one if that did not run
   * @param repeated whether an earlier try may have been applied
   */
  record Result(TxnResponse txn, ResponseOp last, boolean repeated) {
    boolean deleted() {
      return last.getResponseDeleteRange().getDeleted() > 0;
    }
  }

  private final Transport transport;
  private final Deque<Write> queued = new ArrayDeque<>();
  private int inFlight;

  Writes(Transport transport) {
    this.transport = transport;
  }

  /** Creates a key in a name's queue unless it exists, and reads that queue in the same step. */
  Result enqueue(String name, RequestOp put, RequestOp read, TimeLimit limit) {
    Compare isFree = Ops.createdAt(put.getRequestPut().getKey(), 0);
    return run(new Write(name, List.of(isFree), List.of(put, read)), limit);
  }

  /** Deletes a key if it is the one that was created at this revision. */
  Result delete(ByteString key, long createRevision, TimeLimit limit) {
    return run(deletion(key, createRevision), limit);
  }

  /** Deletes a key that will never be used again. */
  void deleteAbandoned(ByteString key, TimeLimit limit) {
    run(new Write(null, List.of(), List.of(Ops.delete(key))), limit);
  }

  /** Deletes a key as it was read without waiting, for a caller that will notice if it stays. */
  void deleteInBackground(KeyValue entry) {
    submit(deletion(entry.getKey(), entry.getCreateRevision()));
  }

  private static Write deletion(ByteString key, long createRevision) {
    return new Write(null, List.of(Ops.createdAt(key, createRevision)), List.of(Ops.delete(key)));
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
      write.result.cancel(false);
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
    // Not a nested transaction per write: etcd leaves those out of its check of the quota.
    batch.forEach(write -> request.addAllCompare(write.guards).addAllSuccess(write.ops));
    Futures.then(
        transport.write(request.build()),
        response -> {
          whenAnswered.run();
          answered(batch, response);
        },
        failure -> {
          whenAnswered.run();
          batch.forEach(write -> failed(write, failure, batch.size() > 1));
        });
  }

  private void answered(List<Write> batch, TxnResponse response) {
    int ops = 0;
    for (Write write : batch) {
      ops += write.ops.size();
      if (response.getSucceeded()) {
        write.result.complete(new Result(response, response.getResponses(ops - 1), write.repeated));
      } else if (batch.size() == 1) {
        write.result.complete(
            new Result(response, ResponseOp.getDefaultInstance(), write.repeated));
      } else {
        sendAlone(write); // One guard has stopped them all.
      }
    }
  }

  /** One write can make etcd refuse a whole transaction. Then each tries alone. */
  private void failed(Write write, Throwable failure, boolean hadCompany) {
    if (hadCompany && Errors.isRejection(failure)) {
      sendAlone(write);
    } else if (hadCompany && Errors.isNoSpace(failure) && write.name == null) {
      // A full etcd still deletes. The transaction that filled it may have been applied.
      write.repeated = true;
      sendAlone(write);
    } else {
      write.result.completeExceptionally(failure);
    }
  }

  /** A put whose caller has given up would only make an orphan. */
  private void sendAlone(Write write) {
    if (write.name == null || !write.result.isDone()) {
      commit(List.of(write), () -> {});
    }
  }

  private static final class Write {
    /** The name on which it creates a claim, or null for a deletion. */
    final @Nullable String name;

    final List<Compare> guards;
    final List<RequestOp> ops;
    final CompletableFuture<Result> result = new CompletableFuture<>();
    volatile Runnable freeSlot = () -> {};
    volatile boolean repeated;

    Write(@Nullable String name, List<Compare> guards, List<RequestOp> ops) {
      this.guards = guards;
      this.name = name;
      this.ops = ops;
    }
  }
}
