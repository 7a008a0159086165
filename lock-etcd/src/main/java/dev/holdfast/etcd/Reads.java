package dev.holdfast.etcd;

import com.google.common.collect.Lists;
import dev.holdfast.LockException;
import dev.holdfast.spi.StoreContext;
import io.etcd.jetcd.api.RangeResponse;
import io.etcd.jetcd.api.RequestOp;
import io.etcd.jetcd.api.TxnResponse;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Runs many linearizable reads in few transactions. */
final class Reads {
  /** One read, and what to do with its answer. */
  record Read(RequestOp op, Receiver receiver) {}

  interface Receiver {
    void accept(RangeResponse range, TxnResponse txn);
  }

  /** More would save a renewal round trips, but on a slow link they would share one timeout. */
  private static final int MAX_IN_FLIGHT = 4;

  private final StoreContext context;
  private final Transport transport;

  Reads(StoreContext context, Transport transport) {
    this.context = context;
    this.transport = transport;
  }

  TxnResponse one(RequestOp op, TimeLimit limit) {
    return limit.await(transport.read(Ops.txn(List.of(op))));
  }

  /**
   * Answers each read on this thread, with a time limit per transaction. A read that etcd rejects,
   * as for a missing permission, goes unanswered; that is an error only if they all do.
   */
  void all(List<Read> reads) {
    List<LockException> rejections = new ArrayList<>();
    for (List<Read> window : Lists.partition(reads, MAX_IN_FLIGHT * Ops.MAX_PER_TXN)) {
      runSideBySide(Lists.partition(window, Ops.MAX_PER_TXN), rejections);
    }
    if (!reads.isEmpty() && rejections.size() == reads.size()) {
      throw rejections.get(0);
    }
  }

  private void runSideBySide(List<List<Read>> batches, List<LockException> rejections) {
    List<CompletableFuture<TxnResponse>> answers =
        batches.stream()
            .map(batch -> transport.read(Ops.txn(Lists.transform(batch, Read::op))))
            .toList();
    for (int i = 0; i < batches.size(); i++) {
      receive(batches.get(i), answers.get(i), rejections);
    }
  }

  private void receive(
      List<Read> batch, CompletableFuture<TxnResponse> answer, List<LockException> rejections) {
    TxnResponse txn;
    try {
      txn = new TimeLimit(context, transport).await(answer);
    } catch (LockException failure) {
      if (!Errors.isRejection(failure)) {
        throw failure;
      }
      if (batch.size() == 1) {
        rejections.add(failure);
      } else {
        runSideBySide(Lists.partition(batch, (batch.size() + 1) / 2), rejections);
      }
      return;
    }
    for (int i = 0; i < batch.size(); i++) {
      batch.get(i).receiver().accept(txn.getResponses(i).getResponseRange(), txn);
    }
  }
}
