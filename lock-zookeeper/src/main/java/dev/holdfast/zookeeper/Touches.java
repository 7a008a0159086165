package dev.holdfast.zookeeper;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.OptionalLong;

/**
 * Works out when the leader last heard of a session, at the earliest. Not thread-safe.
 *
 * <p>The leader expires a session one TTL after that. An answer does not show it: a follower notes
 * each request, tells the leader only every half tick, and keeps answering when it is cut off. So a
 * request counts once a write that was sent a quarter of the TTL after its answer has passed the
 * quorum, a tick being at most half the TTL. If the client reconnected in between, all the better:
 * the leader itself renews a session for each handshake.
 */
final class Touches {
  /** Contact no earlier than {@code at}, which a write proves if sent from {@code provableFrom}. */
  record Touch(long at, long provableFrom) {}

  private static final int SAMPLES_PER_TTL = 48;

  private final Deque<Touch> travelling = new ArrayDeque<>();
  private OptionalLong provable = OptionalLong.empty();

  /** Notes an answer. Answers must be noted in the order of their requests. */
  void answered(long sentAt, long answeredAt, long ttlNanos) {
    while (!travelling.isEmpty() && sentAt - travelling.getFirst().provableFrom() >= 0) {
      reachedLeader(travelling.removeFirst().at());
    }
    if (travelling.isEmpty() || sentAt - travelling.getLast().at() >= ttlNanos / SAMPLES_PER_TTL) {
      travelling.addLast(new Touch(sentAt, answeredAt + ttlNanos / 4));
    }
  }

  /** Notes that whichever leader commits the next write has heard of the session since then. */
  void reachedLeader(long at) {
    if (provable.isEmpty() || at - provable.getAsLong() > 0) {
      provable = OptionalLong.of(at);
    }
  }

  /** Returns what the latest answer proves, provided that it was to a write that succeeded. */
  OptionalLong provenByWrite() {
    return provable;
  }
}
