package dev.holdfast.etcd;

import com.google.protobuf.ByteString;
import dev.holdfast.ClaimInfo;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.Names;
import dev.holdfast.spi.StoreContext;
import dev.holdfast.spi.StoredClaim;
import io.etcd.jetcd.api.KeyValue;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The stored format. A claim is the key {@code <namespace>/<name>/<claim id>} with the value {@code
 * holdfast <limit> <epoch milliseconds> <owner>}. Any other key under a name is an exclusive claim.
 */
final class Layout {
  /** Further fields are left for later versions. */
  private static final Pattern VALUE =
      Pattern.compile("holdfast ([1-9]\\d{0,9}) (\\d{1,18}) (\\S*)(?: .*)?");

  private static final ByteString EXCLUSIVE = ByteString.copyFromUtf8("holdfast 1 ");

  private final String root;
  private final String owner;

  Layout(StoreContext context) {
    root = context.namespace().isEmpty() ? "" : context.namespace() + "/";
    owner = context.owner();
  }

  /** Returns the start of the keys of all names that begin with this text. */
  ByteString namesFrom(String namePrefix) {
    return ByteString.copyFromUtf8(root + namePrefix);
  }

  /** Returns the start of the keys in one name's queue. */
  ByteString queue(String name) {
    return key(name, "");
  }

  ByteString key(String name, String claimId) {
    return ByteString.copyFromUtf8(root + name + "/" + claimId);
  }

  ByteString value(Claim claim) {
    return ByteString.copyFromUtf8(
        "holdfast " + claim.limit() + " " + System.currentTimeMillis() + " " + owner);
  }

  /** Returns the {@link #queue} of a key in the namespace, or null if it is not under a name. */
  @Nullable ByteString queueOf(ByteString key) {
    for (int i = root.length(); i < key.size(); i++) {
      if (key.byteAt(i) == '/') {
        return key.substring(0, i + 1);
      }
    }
    return null;
  }

  /** Sorts one name's keys, which come in key order, into the order of its queue. */
  static List<KeyValue> inQueueOrder(List<KeyValue> entries) {
    List<KeyValue> queue = new ArrayList<>(entries);
    queue.sort(Comparator.comparingLong(KeyValue::getCreateRevision));
    return queue;
  }

  static int limitOf(KeyValue entry) {
    if (entry.getValue().startsWith(EXCLUSIVE)) {
      return 1;
    }
    Matcher value = VALUE.matcher(entry.getValue().toStringUtf8());
    return value.matches() ? (int) Math.min(Long.parseLong(value.group(1)), ClaimInfo.SHARED) : 1;
  }

  /** Describes all the keys under one {@link #queue}. */
  List<ClaimInfo> describe(ByteString prefix, List<KeyValue> entries) {
    String name = Names.decode(prefix.substring(root.length(), prefix.size() - 1).toStringUtf8());
    List<KeyValue> queue = inQueueOrder(entries);
    int granted = Claim.countGranted(queue, Layout::limitOf);
    List<ClaimInfo> claims = new ArrayList<>(queue.size());
    for (KeyValue entry : queue) {
      Matcher value = VALUE.matcher(entry.getValue().toStringUtf8());
      boolean ours = value.matches();
      claims.add(
          new StoredClaim(
              name,
              entry.getKey().substring(prefix.size()).toStringUtf8(),
              claims.size() < granted,
              limitOf(entry),
              ours ? value.group(3) : "",
              ours
                  ? Optional.of(Instant.ofEpochMilli(Long.parseLong(value.group(2))))
                  : Optional.empty(),
              entry.getLease() != 0));
    }
    return claims;
  }
}
