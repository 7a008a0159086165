package dev.holdfast.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.DistributedLock;
import dev.holdfast.Lease;
import dev.holdfast.LockClient;
import io.etcd.jetcd.ByteSequence;
import io.etcd.jetcd.support.Observers;
import java.io.IOException;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.locks.Lock;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.framework.recipes.locks.InterProcessMutex;
import org.apache.curator.retry.ExponentialBackoffRetry;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.ZooDefs;
import org.apache.zookeeper.ZooKeeper;
import org.redisson.Redisson;
import org.redisson.api.RedissonClient;
import org.redisson.config.Config;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.integration.redis.util.RedisLockRegistry;
import redis.clients.jedis.ConnectionPoolConfig;
import redis.clients.jedis.RedisClient;
import redis.clients.jedis.params.SetParams;

/** Each contender, used as its own docs recommend and otherwise with its defaults. */
final class Clients {
  private static final int TTL_SECONDS = 30;

  private interface Mutexes {
    Client.Mutex named(String name) throws Exception;
  }

  private record Adapter(AutoCloseable connection, Mutexes mutexes) implements Client {
    @Override
    public Mutex mutex(String name) throws Exception {
      return mutexes.named(name);
    }

    @Override
    public void close() throws Exception {
      connection.close();
    }
  }

  private Clients() {}

  static Client holdfast(String url) {
    LockClient locks = LockClient.connect(url);
    return new Adapter(
        locks,
        name -> {
          DistributedLock lock = locks.lock(name);
          return section -> {
            Lease lease = lock.acquire();
            try (lease) {
              section.run();
            }
          };
        });
  }

  static Client redisson(int port, boolean fair) {
    Config config = new Config();
    config.useSingleServer().setAddress(Store.REDIS.url(port));
    RedissonClient redisson = Redisson.create(config);
    return new Adapter(
        redisson::shutdown, name -> of(fair ? redisson.getFairLock(name) : redisson.getLock(name)));
  }

  /**
   * Every registry with this key that has ever waited hears each unlock, so workloads share none.
   */
  static Client springIntegration(int port, String registryKey) {
    LettuceConnectionFactory connections = new LettuceConnectionFactory(Store.HOST, port);
    connections.afterPropertiesSet();
    RedisLockRegistry registry = new RedisLockRegistry(connections, registryKey);
    registry.setRedisLockType(RedisLockRegistry.RedisLockType.PUB_SUB_LOCK);
    return new Adapter(
        () -> {
          registry.destroy();
          connections.destroy();
        },
        name -> of(registry.obtain(name)));
  }

  static Client bareSetNx(int port) {
    RedisClient redis = redis(port);
    String compareAndDelete =
        redis.scriptLoad(
            "return redis.call('get', KEYS[1]) == ARGV[1] and redis.call('del', KEYS[1]) or 0");
    SetParams ifAbsent = SetParams.setParams().nx().px(TTL_SECONDS * 1000L);
    return new Adapter(
        redis,
        name -> {
          String owner = UUID.randomUUID().toString();
          return section -> {
            while (redis.set(name, owner, ifAbsent) == null) {
              Thread.sleep(1);
            }
            section.run();
            redis.evalsha(compareAndDelete, List.of(name), List.of(owner));
          };
        });
  }

  /** Returns a client with a connection for every thread of any workload. */
  static RedisClient redis(int port) {
    ConnectionPoolConfig pool = new ConnectionPoolConfig();
    pool.setMaxTotal(Workload.SPREAD.threadsPerClient);
    pool.setMaxIdle(Workload.SPREAD.threadsPerClient);
    return RedisClient.builder().hostAndPort(Store.HOST, port).poolConfig(pool).build();
  }

  static Client bareCreate(int port) throws IOException {
    ZooKeeper zooKeeper = new ZooKeeper(Store.HOST + ":" + port, TTL_SECONDS * 1000, event -> {});
    return new Adapter(
        zooKeeper,
        name ->
            section -> {
              while (!createIfAbsent(zooKeeper, "/" + name)) {
                Thread.sleep(1);
              }
              section.run();
              zooKeeper.delete("/" + name, -1);
            });
  }

  private static boolean createIfAbsent(ZooKeeper zooKeeper, String path)
      throws KeeperException, InterruptedException {
    try {
      zooKeeper.create(path, new byte[0], ZooDefs.Ids.OPEN_ACL_UNSAFE, CreateMode.EPHEMERAL);
      return true;
    } catch (KeeperException.NodeExistsException taken) {
      return false;
    }
  }

  static Client curator(int port) {
    CuratorFramework curator =
        CuratorFrameworkFactory.newClient(
            Store.HOST + ":" + port, new ExponentialBackoffRetry(1000, 3));
    curator.start();
    return new Adapter(
        curator,
        name -> {
          InterProcessMutex mutex = new InterProcessMutex(curator, "/curator/" + name);
          return section -> {
            mutex.acquire();
            section.run();
            mutex.release();
          };
        });
  }

  static Client jetcd(int port) {
    io.etcd.jetcd.Client etcd =
        io.etcd.jetcd.Client.builder().endpoints("http://" + Store.HOST + ":" + port).build();
    return new Adapter(
        etcd,
        name -> {
          // Two callers with one lease would both get the lock, so each thread has its own.
          long lease = etcd.getLeaseClient().grant(TTL_SECONDS).get().getID();
          etcd.getLeaseClient().keepAlive(lease, Observers.observer(renewed -> {}));
          ByteSequence lockName = ByteSequence.from("jetcd/" + name, UTF_8);
          return section -> {
            ByteSequence key = etcd.getLockClient().lock(lockName, lease).get().getKey();
            section.run();
            etcd.getLockClient().unlock(key).get();
          };
        });
  }

  private static Client.Mutex of(Lock lock) {
    return section -> {
      lock.lock();
      try {
        section.run();
      } finally {
        lock.unlock();
      }
    };
  }
}
