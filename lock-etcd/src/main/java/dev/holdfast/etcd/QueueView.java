package dev.holdfast.etcd;

import com.google.protobuf.ByteString;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.ClaimEvents;
import io.etcd.jetcd.api.KeyValue;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/**
 * One contended name's queue: the latest read of it, less the deletions that a watch has shown
 * since. New keys join at the back and cannot affect a waiter, so the watch leaves them out.
 *
 * <p>Deletions count only if the watch began no later than the read. With a gap between the two, a
 * waiter could miss the deletion of its own key and take a lock that the next in line takes too.
 *
 * <p>Not thread-safe. It does no I/O, and leaves its news in a list to be told outside any lock.
 */
final class QueueView {
  /** A read can arrive after deletions that followed it. So many are kept to catch it up. */
  private static final int RECENT_DELETIONS = 256;

  private static final long NOT_WATCHING = Long.MAX_VALUE;

  private final Map<ByteString, OwnClaim> waiters = new LinkedHashMap<>();
  private final Map<ByteString, Integer> limits = new LinkedHashMap<>();
  private final Deque<Transport.Deletion> recent = new ArrayDeque<>();
  private final List<Consumer<ClaimEvents>> news = new ArrayList<>();

  /** The revision of the latest read. */
  private long readAt;

  /** {@link #recent} has every deletion after this revision. */
  private long recentSince = NOT_WATCHING;

  /** Whether the watch continues the read with no gap. */
  private boolean following;

  boolean hasWaiters() {
    return !waiters.isEmpty();
  }

  void add(OwnClaim claim) {
    waiters.put(claim.key, claim);
  }

  void remove(OwnClaim claim) {
    waiters.remove(claim.key);
  }

  /** Takes a linearizable read of the whole queue, in queue order. */
  void read(List<KeyValue> queue, long revision) {
    if (revision > readAt) {
      readAt = revision;
      limits.clear();
      queue.forEach(entry -> limits.put(entry.getKey(), Layout.limitOf(entry)));
      following = revision >= recentSince;
      recent.removeIf(deletion -> deletion.revision() <= revision);
      if (following) {
        recent.forEach(deletion -> limits.remove(deletion.key()));
      }
    }
    for (OwnClaim waiter : List.copyOf(waiters.values())) {
      if (waiter.revision <= readAt && !limits.containsKey(waiter.key)) {
        lose(waiter.key);
      }
    }
    settle();
  }

  void watchStarted(long revision) {
    recentSince = revision;
    following = readAt >= revision;
    settle();
  }

  void deleted(List<Transport.Deletion> deletions) {
    for (Transport.Deletion deletion : deletions) {
      lose(deletion.key());
      if (deletion.revision() > readAt) {
        recent.add(deletion);
        if (following) {
          limits.remove(deletion.key());
        }
      }
    }
    while (recent.size() > RECENT_DELETIONS) {
      recentSince = recent.remove().revision();
    }
    settle();
  }

  void watchEnded() {
    // A watch that never started is left to the next poll, or a refusal would repeat without end.
    if (recentSince != NOT_WATCHING) {
      askForRead();
    }
    recentSince = NOT_WATCHING;
    following = false;
    recent.clear();
  }

  /** Grants what is due, and asks for a read if the view cannot tell. */
  void settle() {
    int granted = Claim.countGranted(limits.values(), limit -> limit);
    Iterator<ByteString> front = limits.keySet().iterator();
    for (int i = 0; i < granted && hasWaiters(); i++) {
      OwnClaim waiter = waiters.remove(front.next());
      if (waiter != null && waiter.grant()) {
        news.add(events -> events.granted(waiter.claim.id(), waiter.revision));
      }
    }
    // If all that were read are granted, any waiter that is left joined after the read.
    if (recentSince != NOT_WATCHING && (!following || granted == limits.size())) {
      askForRead();
    }
  }

  List<Consumer<ClaimEvents>> takeNews() {
    List<Consumer<ClaimEvents>> taken = List.copyOf(news);
    news.clear();
    return taken;
  }

  private void lose(ByteString key) {
    OwnClaim waiter = waiters.remove(key);
    if (waiter != null) {
      waiter.markGone();
      news.add(events -> events.gone(waiter.claim.id()));
    }
  }

  /** Checking one waiter reads the queue for them all. */
  private void askForRead() {
    if (hasWaiters()) {
      String id = waiters.values().iterator().next().claim.id();
      news.add(events -> events.changed(id));
    }
  }
}
