package dev.holdfast.redis;

import static java.util.Objects.requireNonNull;

import java.util.Collection;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import redis.clients.jedis.HostAndPort;

/** The lanes to each node. A lane connects when it is first used. */
final class Nodes {
  private final Dialer dialer;
  private final Workers workers;
  private final Map<HostAndPort, Map<Traffic, List<Lane>>> lanes = new ConcurrentHashMap<>();

  Nodes(Dialer dialer, Workers workers) {
    this.dialer = dialer;
    this.workers = workers;
  }

  Lane lane(HostAndPort node, Traffic traffic) {
    return Lane.soonestFree(
        requireNonNull(lanes.computeIfAbsent(node, this::newLanes).get(traffic)));
  }

  private Map<Traffic, List<Lane>> newLanes(HostAndPort node) {
    Map<Traffic, List<Lane>> all = new EnumMap<>(Traffic.class);
    for (Traffic traffic : Traffic.values()) {
      all.put(
          traffic,
          Stream.generate(() -> new Lane(new Link(node, dialer, workers)))
              .limit(traffic.lanes)
              .toList());
    }
    return all;
  }

  /** Closes the connections to nodes that have left the topology. */
  void retain(Collection<HostAndPort> members) {
    for (HostAndPort node : List.copyOf(lanes.keySet())) {
      Map<Traffic, List<Lane>> gone = members.contains(node) ? null : lanes.remove(node);
      if (gone != null) {
        gone.values().forEach(ofOneKind -> ofOneKind.forEach(Lane::close));
      }
    }
  }
}
