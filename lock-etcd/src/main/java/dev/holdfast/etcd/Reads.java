package dev.holdfast.etcd;

import com.google.common.collect.Lists;
import dev.holdfast.LockException;
import dev.holdfast.spi.StoreContext;
import io.etcd.jetcd.api.RangeResponse;
import io.etcd.jetcd.api.RequestOp;
import io.etcd.jetcd.api.TxnRequest;
import io.etcd.jetcd.api.TxnResponse;
import java.util.ArrayList;
import java.util.List;

/** Runs many linearizable reads in few transactions. */
final class Reads {
  /** One read, and what to do with its answer. */
  record Read(RequestOp op, Receiver receiver) {}

  interface Receiver {
    void accept(RangeResponse range, TxnResponse txn);
  }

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
    for (List<Read> batch : Lists.partition(reads, Ops.MAX_PER_TXN)) {
      run(batch, rejections);
    }
    if (!reads.isEmpty() && rejections.size() == reads.size()) {
      throw rejections.get(0);
    }
  }

  private void run(List<Read> batch, List<LockException> rejections) {
    TxnResponse txn;
    try {
      TxnRequest request = Ops.txn(Lists.transform(batch, Read::op));
      txn = new TimeLimit(context, transport).await(transport.read(request));
    } catch (LockException failure) {
      if (!Errors.isRejection(failure)) {
        throw failure;
      }
      if (batch.size() == 1) {
        rejections.add(failure);
      } else {
        run(batch.subList(0, batch.size() / 2), rejections);
        run(batch.subList(batch.size() / 2, batch.size()), rejections);
      }
      return;
    }
    for (int i = 0; i < batch.size(); i++) {
      batch.get(i).receiver().accept(txn.getResponses(i).getResponseRange(), txn);
    }
  }
}
