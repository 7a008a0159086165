package dev.holdfast.etcd;

import com.google.common.collect.Lists;
import com.google.protobuf.ByteString;
import io.etcd.jetcd.api.KeyValue;
import io.etcd.jetcd.api.ResponseOp;
import io.etcd.jetcd.api.TxnResponse;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Deletes the keys that late or lost requests left on a client's lease. No method blocks. */
final class Orphans {

  private final Transport transport;
  private final Layout layout;
  private final OwnClaims own;
  private final Writes writes;

  Orphans(Layout layout, Transport transport, OwnClaims own, Writes writes) {

    this.transport = transport;
    this.layout = layout;
    this.own = own;
    this.writes = writes;
  }

  /** Takes the keys on the lease, and returns the ids of the wanted claims among them. */
  Set<String> sweep(List<ByteString> keys) {
    Map<ByteString, String> idByKey = new HashMap<>();
    own.all().forEach(placed -> idByKey.put(placed.key, placed.claim.id()));
    Set<String> wanted = new HashSet<>();
    List<ByteString> suspects = new ArrayList<>();
    for (ByteString key : keys.stream().flatMap(key -> layout.ownKeyIn(key).stream()).toList()) {
      String id = idByKey.get(key);
      if (id != null) {
        wanted.add(id);
      } else {
        suspects.add(key);
      }
    }
    for (List<ByteString> batch : Lists.partition(suspects, Ops.MAX_PER_TXN)) {
      // The list may be old, and a slot in new use. If the read fails, the next renewal tries.
      var unused =
          transport
              .read(Ops.txn(Lists.transform(batch, Ops::get)))
              .thenAccept(this::deleteUnwanted);
    }
    return wanted;
  }

  private void deleteUnwanted(TxnResponse read) {
    for (ResponseOp answer : read.getResponsesList()) {
      for (KeyValue entry : answer.getResponseRange().getKvsList()) {
        OwnClaim placed = own.get(Layout.claimIdIn(entry).orElse(""));
        if (placed == null || !placed.key.equals(entry.getKey())) {
          writes.deleteInBackground(entry);
        }
      }
    }
  }
}
