package dev.holdfast.redis;

import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.CommandArguments;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.Protocol.Command;

/**
 * The primary that the sentinels name. They are asked at every renewal, as a deposed primary may go
 * on answering. The highest configuration epoch wins, as a sentinel may be cut off together with
 * it.
 */
final class SentinelTopology implements Topology {
  private static final long VIEW_LIFE = TimeUnit.SECONDS.toNanos(30);

  private final List<HostAndPort> sentinels;
  private final Nodes dataNodes;
  private final Inquiry inquiry;
  private final Map<HostAndPort, View> views = new HashMap<>();
  private volatile @Nullable HostAndPort primary;

  private record View(long epoch, HostAndPort primary, long seenAt) {}

  SentinelTopology(
      List<HostAndPort> sentinels,
      String masterName,
      Dialer sentinelDialer,
      Nodes dataNodes,
      Workers workers,
      long timeoutNanos) {
    this.sentinels = sentinels;
    this.dataNodes = dataNodes;
    // During a failover MASTER has the new epoch beside the old address, hence the second command.
    List<CommandArguments> question =
        List.of(
            new CommandArguments(Command.SENTINEL).add("MASTER").add(masterName),
            new CommandArguments(Command.SENTINEL).add("GET-MASTER-ADDR-BY-NAME").add(masterName));
    this.inquiry =
        new Inquiry(
            new Nodes(sentinelDialer, workers), workers, timeoutNanos, question, this::learn);
  }

  private synchronized void learn(HostAndPort sentinel, List<Object> replies) {
    List<String> fields = Replies.list(replies.get(0)).stream().map(Replies::text).toList();
    long epoch = Long.parseLong(fields.get(fields.lastIndexOf("config-epoch") + 1));
    List<?> address = Replies.list(replies.get(1));
    HostAndPort named =
        new HostAndPort(
            Replies.text(address.get(0)), Integer.parseInt(Replies.text(address.get(1))));
    long now = System.nanoTime();
    views.put(sentinel, new View(epoch, named, now));
    // Epochs start again when sentinels are rebuilt, so one that is gone must not win for ever.
    if (views.values().stream().filter(view -> now - view.seenAt < VIEW_LIFE).count()
        > sentinels.size() / 2) {
      views.values().removeIf(view -> now - view.seenAt >= VIEW_LIFE);
    }
    // Sentinels may spell one primary's address differently, so a tie changes nothing.
    primary =
        views.values().stream()
            .max(
                Comparator.comparingLong(View::epoch)
                    .thenComparing(view -> view.primary.equals(primary)))
            .orElseThrow()
            .primary;
  }

  @Override
  public @Nullable HostAndPort primary(int slot) {
    return primary;
  }

  @Override
  public Set<HostAndPort> primaries() {
    HostAndPort known = primary;
    return known == null ? Set.of() : Set.of(known);
  }

  @Override
  public void discover(long deadline) {
    inquiry.await(sentinels, sentinels.size() / 2 + 1, deadline);
  }

  @Override
  public void maintain() {
    inquiry.start(sentinels);
    dataNodes.retain(primaries());
  }
}
