package dev.holdfast.redis;

import static java.util.Objects.requireNonNull;

import java.util.Collection;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import redis.clients.jedis.HostAndPort;

/** The lanes to each node. A lane connects when it is first used. */
final class Nodes {
  private final Dialer dialer;
  private final Workers workers;
  private final Map<HostAndPort, Map<Traffic, Lanes>> lanes = new ConcurrentHashMap<>();

  Nodes(Dialer dialer, Workers workers) {
    this.dialer = dialer;
    this.workers = workers;
  }

  Lanes lanes(HostAndPort node, Traffic traffic) {
    return requireNonNull(lanes.computeIfAbsent(node, this::newLanes).get(traffic));
  }

  private Map<Traffic, Lanes> newLanes(HostAndPort node) {
    Map<Traffic, Lanes> all = new EnumMap<>(Traffic.class);
    for (Traffic traffic : Traffic.values()) {
      all.put(traffic, new Lanes(traffic.lanes, node, dialer, workers));
    }
    return all;
  }

  /** Closes the connections to nodes that have left the topology. */
  void retain(Collection<HostAndPort> members) {
    for (HostAndPort node : List.copyOf(lanes.keySet())) {
      Map<Traffic, Lanes> gone = members.contains(node) ? null : lanes.remove(node);
      if (gone != null) {
        gone.values().forEach(Lanes::close);
      }
    }
  }
}
