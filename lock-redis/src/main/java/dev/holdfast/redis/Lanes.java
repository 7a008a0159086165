package dev.holdfast.redis;

import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import redis.clients.jedis.CommandArguments;
import redis.clients.jedis.HostAndPort;

/** The lanes of one kind of traffic to one node. Those after the first serve only bursts. */
final class Lanes {
  private static final long REST_NANOS = TimeUnit.SECONDS.toNanos(1);

  private final AtomicLong breaks = new AtomicLong();
  private final List<Lane> lanes;
  private volatile long sparesRestUntil = System.nanoTime();

  Lanes(int count, HostAndPort node, Dialer dialer, Workers workers) {
    lanes =
        Stream.generate(() -> new Lane(new Link(node, dialer, workers, breaks)))
            .limit(count)
            .toList();
  }

  /** Makes one attempt, which ends by the deadline. */
  Outcome send(List<CommandArguments> commands, int replicas, boolean avoidsRepeat, long deadline) {
    long breaksBefore = breaks.get();
    Lane first = lanes.get(0);
    Lane chosen = System.nanoTime() - sparesRestUntil < 0 ? first : soonestFree();
    Outcome outcome = chosen.send(commands, replicas, avoidsRepeat, deadline);
    if (outcome.failure() == null || chosen.equals(first) || breaks.get() != breaksBefore) {
      return outcome;
    }
    // The other spares may be dead too, or the server full. The first lane is the best hope.
    sparesRestUntil = System.nanoTime() + REST_NANOS;
    return outcome.sent() ? outcome : first.send(commands, replicas, avoidsRepeat, deadline);
  }

  /** Returns the first idle lane, or else the one whose replies are due first. */
  private Lane soonestFree() {
    Lane soonest = lanes.get(0);
    for (Lane lane : lanes) {
      if (lane.isIdle()) {
        return lane;
      }
      if (lane.ledSince() - soonest.ledSince() < 0) {
        soonest = lane;
      }
    }
    return soonest;
  }

  void close() {
    lanes.forEach(Lane::close);
  }
}
