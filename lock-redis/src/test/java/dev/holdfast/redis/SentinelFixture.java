package dev.holdfast.redis;

import dev.holdfast.tck.Await;
import dev.holdfast.tck.Relay;
import dev.holdfast.tck.server.RedisServer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** A primary, its replica and three sentinels, which fail over only when a test wants it. */
final class SentinelFixture extends RedisFixture {
  private static final String MASTER = "locks";
  private static final String PATIENT = "600000";

  final List<RedisServer> sentinels = new ArrayList<>();

  SentinelFixture() {
    try {
      RedisServer primary = replicatingServer().start();
      nodes.add(primary);
      nodes.add(replicatingServer().start());
      follow(nodes.get(1), primary);
      for (int i = 0; i < 3; i++) {
        sentinels.add(
            new RedisServer()
                .config(
                    "sentinel monitor " + MASTER + " 127.0.0.1 " + primary.port() + " 2",
                    "sentinel down-after-milliseconds " + MASTER + " " + PATIENT,
                    "sentinel failover-timeout " + MASTER + " 3000")
                .arguments("--sentinel")
                .start());
      }
    } catch (RuntimeException | AssertionError e) {
      close();
      throw e;
    }
  }

  @Override
  public String url() {
    return "redis-sentinel://"
        + sentinels.stream().map(RedisServer::address).collect(Collectors.joining(","))
        + "/"
        + MASTER;
  }

  @Override
  public String urlThrough(Relay relay) {
    return mappedThrough(relay);
  }

  @Override
  RedisServer primaryOf(String name) {
    return primary();
  }

  RedisServer primary() {
    return namedBy(sentinels.get(0));
  }

  RedisServer replica() {
    return nodes.get(1 - nodes.indexOf(primary()));
  }

  @Override
  List<RedisServer> primaries() {
    return List.of(primary());
  }

  private RedisServer namedBy(RedisServer sentinel) {
    int port =
        Integer.parseInt(on(sentinel, redis -> redis.sentinelGetMasterAddrByName(MASTER)).get(1));
    return nodes.stream().filter(node -> node.port() == port).findFirst().orElseThrow();
  }

  @Override
  public void restart() {
    primary().restart();
  }

  /** Kills the primary, lets the sentinels elect its replica, and brings it back as a replica. */
  void killPrimary() {
    awaitReadyToFailOver();
    RedisServer old = primary();
    RedisServer heir = replica();
    awaitReplication(old);
    old.kill();
    setDownAfter("500");
    awaitNamed(heir);
    setDownAfter(PATIENT);
    old.start();
    follow(old, heir);
  }

  /**
   * Promotes the replica. The old primary keeps its sockets and, for now, goes on taking writes.
   */
  void promoteReplica() {
    awaitReadyToFailOver();
    RedisServer heir = replica();
    Await.until(
        "a sentinel starts a failover",
        () -> on(sentinels.get(0), redis -> redis.sentinelFailover(MASTER)).equals("OK"));
    awaitNamed(heir);
  }

  /** Makes one server the replica of another, which closes none of its clients' sockets. */
  static void follow(RedisServer replica, RedisServer primary) {
    on(replica, redis -> redis.replicaof("127.0.0.1", primary.port()));
    awaitReplication(primary);
  }

  void awaitReadyToFailOver() {
    for (RedisServer sentinel : sentinels) {
      Await.until(
          sentinel + " knows its peers and the replica",
          () ->
              on(sentinel, redis -> redis.sentinelSentinels(MASTER)).size() == 2
                  && on(sentinel, redis -> redis.sentinelReplicas(MASTER)).stream()
                      .anyMatch(replica -> "slave".equals(replica.get("flags"))));
    }
  }

  private void setDownAfter(String millis) {
    for (RedisServer sentinel : sentinels) {
      on(sentinel, redis -> redis.sentinelSet(MASTER, Map.of("down-after-milliseconds", millis)));
    }
  }

  private void awaitNamed(RedisServer heir) {
    // An election that ties is repeated only after twice the failover timeout.
    Await.until(
        "the sentinels name " + heir,
        Await.PATIENCE.multipliedBy(3),
        () -> sentinels.stream().allMatch(sentinel -> namedBy(sentinel).equals(heir)));
  }

  @Override
  public void close() {
    sentinels.forEach(RedisServer::close);
    super.close();
  }
}
