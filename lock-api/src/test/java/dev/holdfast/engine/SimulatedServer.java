package dev.holdfast.engine;

import dev.holdfast.spi.Claim;
import dev.holdfast.spi.ClaimState;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.LongConsumer;

/** A correct store on the fake clock, whose own clock runs 1% fast. */
final class SimulatedServer {
  private static final class Entry {
    Claim claim;
    LongConsumer push;
    long expiry;
    long grantNumber;
  }

  private final SimulatedTime time;
  private final boolean hasQueue;
  private final long ttl;
  private final Map<String, List<Entry>> queues = new TreeMap<>();
  private final Map<Long, Long> droppedAtByGrant = new HashMap<>();
  private long lastGrantNumber;

  SimulatedServer(SimulatedTime time, long ttl, boolean hasQueue) {
    this.time = time;
    this.ttl = ttl - ttl / 100;
    this.hasQueue = hasQueue;
  }

  ClaimState place(Claim claim, boolean mayQueue, LongConsumer push) {
    List<Entry> queue = settle(claim.key());
    if (find(claim) == null) {
      Entry entry = new Entry();
      entry.claim = claim;
      entry.push = push;
      entry.expiry = time.elapsed() + ttl;
      queue.add(entry);
      if (granted(queue) == queue.size()) {
        entry.grantNumber = ++lastGrantNumber;
      } else if (!hasQueue || !mayQueue) {
        queue.remove(entry);
      }
    }
    return check(claim);
  }

  ClaimState renew(Claim claim) {
    Entry entry = find(claim);
    if (entry != null) {
      entry.expiry = time.elapsed() + ttl;
    }
    return check(claim);
  }

  ClaimState check(Claim claim) {
    Entry entry = find(claim);
    if (entry == null) {
      return ClaimState.absent();
    }
    return entry.grantNumber == 0 ? ClaimState.waiting() : ClaimState.granted(entry.grantNumber);
  }

  boolean remove(Claim claim) {
    Entry entry = find(claim);
    settle(claim.key()).remove(entry);
    settle(claim.key());
    return entry != null;
  }

  /** Forgets a live claim, as an eviction would. */
  void drop(String key, int position) {
    List<Entry> queue = settle(key);
    if (position < queue.size()) {
      droppedAtByGrant.put(queue.remove(position).grantNumber, time.elapsed());
      settle(key);
    }
  }

  boolean dropped(long grantNumber) {
    return droppedAtByGrant.containsKey(grantNumber);
  }

  int claimCount() {
    return List.copyOf(queues.keySet()).stream().mapToInt(key -> settle(key).size()).sum();
  }

  private Entry find(Claim claim) {
    return settle(claim.key()).stream()
        .filter(entry -> entry.claim.equals(claim))
        .findFirst()
        .orElse(null);
  }

  private List<Entry> settle(String key) {
    List<Entry> queue = queues.computeIfAbsent(key, unused -> new ArrayList<>());
    queue.removeIf(entry -> entry.expiry <= time.elapsed());
    for (Entry entry : queue.subList(0, granted(queue))) {
      if (entry.grantNumber == 0) {
        entry.grantNumber = ++lastGrantNumber;
        entry.push.accept(entry.grantNumber);
      }
    }
    return queue;
  }

  private static int granted(List<Entry> queue) {
    return Claim.countGranted(queue, entry -> entry.claim.limit());
  }
}
