package dev.holdfast.bench;

import java.util.EnumSet;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.integration.redis.util.RedisLockRegistry.RedisLockType;

/** The locks that are measured. */
enum Contender {
  HOLDFAST("Holdfast", null),
  REDISSON("Redisson", Store.REDIS),
  SPRING_INTEGRATION("Spring Integration, Lettuce", Store.REDIS),
  SPRING_INTEGRATION_JEDIS("Spring Integration, Jedis", Store.REDIS),
  /** Its default kind of lock. */
  SPRING_INTEGRATION_SPIN("Spring Integration, Jedis, spinning", Store.REDIS),
  CURATOR("Curator", Store.ZOOKEEPER),
  JETCD("jetcd", Store.ETCD),
  SPRING_INTEGRATION_JDBC("Spring Integration, JDBC", Store.POSTGRESQL),
  HOLDFAST_NO_TURNS("Holdfast, turn=0", null),
  /** It differs only on PostgreSQL, whose default turn is longer. */
  HOLDFAST_SHORT_TURNS("Holdfast, turn=5ms", null),
  REDISSON_FAIR("Redisson, fair", Store.REDIS),
  REDISSON_SPIN("Redisson, spinning", Store.REDIS),
  /** Its non-reentrant lock, and the multi-lock that takes all names in one script. */
  REDISSON_LEAN("Redisson, lean", Store.REDIS),
  /** No library, but what Redis itself can do: no queue, renewal or token. */
  BARE_SET_NX("bare SET NX", Store.REDIS),
  /** The same for ZooKeeper: the two writes that any lock on it needs. */
  BARE_CREATE("bare create", Store.ZOOKEEPER),
  /** The same for etcd. */
  BARE_PUT("bare put", Store.ETCD),
  /** The same for PostgreSQL. It writes nothing, and each holder and waiter takes a connection. */
  BARE_ADVISORY_LOCK("bare pg_advisory_lock", Store.POSTGRESQL);

  /** The others are variants, which are left out to save time. */
  static final List<Contender> USUAL =
      List.copyOf(
          EnumSet.complementOf(
              EnumSet.of(HOLDFAST_NO_TURNS, HOLDFAST_SHORT_TURNS, REDISSON_FAIR, REDISSON_SPIN)));

  final String label;
  private final @Nullable Store onlyOn;

  Contender(String label, @Nullable Store onlyOn) {
    this.label = label;
    this.onlyOn = onlyOn;
  }

  static List<Contender> on(Store store) {
    return Stream.of(values()).filter(each -> each.onlyOn == null || each.onlyOn == store).toList();
  }

  boolean isRival() {
    return onlyOn != null && !isFloor();
  }

  boolean isFloor() {
    return this == BARE_SET_NX
        || this == BARE_CREATE
        || this == BARE_PUT
        || this == BARE_ADVISORY_LOCK;
  }

  /** A lock that polls is fast under contention, since one thread keeps it while the rest sleep. */
  boolean isRivalThatWakesWaiters() {
    return isRival()
        && this != SPRING_INTEGRATION_SPIN
        && this != REDISSON_SPIN
        && this != SPRING_INTEGRATION_JDBC;
  }

  Client connect(Store store, int port, Workload workload) throws Exception {
    return switch (this) {
      case HOLDFAST -> Clients.holdfast(store.urlForRates(port));
      case HOLDFAST_NO_TURNS ->
          Clients.holdfast(Store.withOptions(store.urlForRates(port), "turn=0"));
      case HOLDFAST_SHORT_TURNS ->
          Clients.holdfast(Store.withOptions(store.urlForRates(port), "turn=5ms"));
      case REDISSON, REDISSON_FAIR, REDISSON_SPIN, REDISSON_LEAN -> Clients.redisson(port, this);
      case SPRING_INTEGRATION -> Clients.springOnLettuce(port, workload);
      case SPRING_INTEGRATION_JEDIS ->
          Clients.springOnJedis(port, RedisLockType.PUB_SUB_LOCK, workload);
      case SPRING_INTEGRATION_SPIN ->
          Clients.springOnJedis(port, RedisLockType.SPIN_LOCK, workload);
      case BARE_SET_NX -> Floors.redis(port);
      case BARE_CREATE -> Floors.zooKeeper(port);
      case BARE_PUT -> Floors.etcd(port);
      case CURATOR -> Clients.curator(port);
      case SPRING_INTEGRATION_JDBC -> PostgresClients.springIntegration(port, workload);
      case BARE_ADVISORY_LOCK -> PostgresClients.advisoryLock(port, workload);
      case JETCD -> Clients.jetcd(port);
    };
  }
}
