package dev.holdfast.redis;

import dev.holdfast.BackendUnavailableException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.CommandArguments;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.Protocol.Command;

/**
 * A cluster's slot map. It is read again only after a failure or a redirect: a deposed primary
 * answers MOVED, or CLUSTERDOWN if it is cut off.
 */
final class ClusterTopology implements Topology {
  private static final int INFORMANTS = 3;

  private final List<HostAndPort> seeds;
  private final Nodes nodes;
  private final Inquiry inquiry;
  private final AtomicReferenceArray<@Nullable HostAndPort> slots =
      new AtomicReferenceArray<>(Keys.SLOTS);
  private volatile Set<HostAndPort> primaries = Set.of();
  private volatile List<HostAndPort> informants;

  ClusterTopology(List<HostAndPort> seeds, Nodes nodes, Workers workers, long timeoutNanos) {
    this.seeds = seeds;
    this.nodes = nodes;
    this.informants = seeds;
    List<CommandArguments> question = List.of(new CommandArguments(Command.CLUSTER).add("SLOTS"));
    this.inquiry = new Inquiry(nodes, workers, timeoutNanos, question, this::learn);
  }

  private synchronized void learn(HostAndPort informant, List<Object> replies) {
    List<?> ranges = Replies.list(replies.get(0));
    if (ranges.isEmpty()) {
      throw new BackendUnavailableException(
          "The Redis cluster node " + informant + " knows no slots");
    }
    Set<HostAndPort> owners = new HashSet<>();
    Set<HostAndPort> members = new HashSet<>(seeds);
    for (Object item : ranges) {
      List<?> range = Replies.list(item);
      HostAndPort owner = address(informant, range.get(2));
      owners.add(owner);
      range.subList(2, range.size()).forEach(member -> members.add(address(informant, member)));
      int last = ((Long) range.get(1)).intValue();
      for (int slot = ((Long) range.get(0)).intValue(); slot <= last; slot++) {
        slots.set(slot, owner);
      }
    }
    primaries = Set.copyOf(owners);
    informants = List.copyOf(members);
  }

  private static HostAndPort address(HostAndPort informant, Object node) {
    List<?> parts = Replies.list(node);
    String host = parts.get(0) == null ? "" : Replies.text(parts.get(0));
    return new HostAndPort(
        host.isEmpty() ? informant.getHost() : host, ((Long) parts.get(1)).intValue());
  }

  @Override
  public @Nullable HostAndPort primary(int slot) {
    return slots.get(slot);
  }

  @Override
  public Set<HostAndPort> primaries() {
    return primaries;
  }

  @Override
  public void discover(long deadline) {
    // Before the first answer all seeds are asked, as any one of them may be the only one alive.
    inquiry.await(primaries.isEmpty() ? seeds : someInformants(), 1, deadline);
  }

  private List<HostAndPort> someInformants() {
    List<HostAndPort> all = new ArrayList<>(informants);
    Collections.shuffle(all);
    return all.subList(0, Math.min(INFORMANTS, all.size()));
  }

  @Override
  public void moved(int slot, HostAndPort primary) {
    slots.set(slot, primary);
    inquiry.start(List.of(primary));
  }

  @Override
  public void maintain() {
    nodes.retain(informants);
  }

  @Override
  public boolean clustered() {
    return true;
  }
}
