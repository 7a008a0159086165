package dev.holdfast.redis;

import static dev.holdfast.redis.RedisFixture.number;
import static dev.holdfast.tck.Await.PATIENCE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.holdfast.ClaimInfo;
import dev.holdfast.DistributedLock;
import dev.holdfast.Lease;
import dev.holdfast.LockClient;
import dev.holdfast.LockConfigurationException;
import dev.holdfast.LockLostException;
import dev.holdfast.tck.Await;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.params.SetParams;

/** Living beside hand-written {@code SET key id NX PX} locks, and beside data. */
class PlainLockTest {
  private static final SingleFixture REDIS = new SingleFixture();
  private static final String RELEASE =
      "if redis.call('GET', KEYS[1]) == ARGV[1] then return redis.call('DEL', KEYS[1]) end return 0";

  private final String name = UUID.randomUUID().toString();
  private final Jedis redis = new Jedis("127.0.0.1", REDIS.server.port());
  private final LockClient locks = REDIS.connect("namespace=");

  @AfterEach
  void disconnect() {
    locks.close();
    redis.close();
  }

  @AfterAll
  static void stopServer() {
    REDIS.close();
  }

  private boolean plainAcquire(long millis) {
    return "OK".equals(redis.set(name, "plain-owner", SetParams.setParams().nx().px(millis)));
  }

  private boolean plainRelease() {
    return redis.eval(RELEASE, 1, name, "plain-owner").equals(1L);
  }

  @Test
  void aPlainLockKeepsEveryKindOutUntilItIsReleased() {
    assertTrue(plainAcquire(600_000));
    assertTrue(locks.lock(name).tryAcquire().isEmpty());
    assertTrue(locks.sharedLock(name).tryAcquire().isEmpty());
    assertTrue(locks.semaphore(name, 3).tryAcquire().isEmpty());
    CompletableFuture<Lease> waiter = locks.lock(name).acquireAsync(PATIENCE);
    Await.until("the waiter is queued", () -> locks.inspect(name).size() == 2);
    assertFalse(waiter.isDone());
    assertTrue(plainRelease());
    waiter.join().close();
  }

  @Test
  void aWaiterGetsInWhenAPlainLockExpires() throws Exception {
    assertTrue(plainAcquire(300));
    try (Lease lease = locks.lock(name).acquire(PATIENCE)) {
      assertFalse(plainRelease());
      lease.verify();
    }
  }

  @Test
  void aLeaseKeepsAPlainLockOut() throws Exception {
    try (Lease lease = locks.lock(name).acquire()) {
      assertFalse(plainAcquire(600_000));
      assertFalse(plainRelease());
      lease.verify();
    }
    assertTrue(plainAcquire(600_000));
  }

  @Test
  void readersKeepAPlainLockOutUntilTheLastLeaves() throws Exception {
    Lease first = locks.sharedLock(name).acquire();
    Lease second = locks.sharedLock(name).acquire();
    assertFalse(plainAcquire(600_000));
    first.close();
    redis.pexpire(name, 10_000);
    second.verify();
    assertTrue(redis.pttl(name) > 10_000, "renewing a reader extends the lock key");
    assertFalse(plainAcquire(600_000));
    second.close();
    assertTrue(plainAcquire(600_000));
  }

  @Test
  void aLostLeaseNeitherExtendsNorFreesThePlainLockThatFollowed() throws Exception {
    for (DistributedLock lock : List.of(locks.lock(name), locks.sharedLock(name))) {
      Lease lease = lock.acquire(PATIENCE);
      redis.del(name);
      assertTrue(plainAcquire(600_000));
      assertThrows(LockLostException.class, lease::verify);
      assertThrows(LockLostException.class, lease::close);
      assertTrue(redis.pttl(name) > 500_000);
      assertTrue(plainRelease());
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aKeyWithNoExpiryIsFlaggedAndLeftAloneAndNotSpunOn(boolean isString) throws Exception {
    if (isString) {
      redis.set(name, "somebody's secret");
    } else {
      redis.rpush(name, "somebody's secret");
    }
    byte[] before = redis.dump(name);
    redis.configResetStat();
    long start = System.nanoTime();
    assertTrue(locks.lock(name).tryAcquire(Duration.ofMillis(600)).isEmpty());
    long allowed = 8 + TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - start) / 100;
    assertTrue(number(redis.info("commandstats"), "cmdstat_evalsha:calls=") <= allowed);

    ClaimInfo foreign = locks.inspect(name).get(0);
    assertTrue(foreign.held());
    assertFalse(foreign.expires());
    assertEquals("", foreign.owner());
    assertFalse(foreign.id().contains("secret"));
    assertTrue(Arrays.equals(before, redis.dump(name)));
    assertEquals(-1, redis.pttl(name));
  }

  @Test
  void forcedReleaseFreesTheForeignLockThatItNamesButNeverData() {
    String key = "holdfast:{" + name + "}";
    try (LockClient operator = REDIS.connect("")) {
      redis.set(key, "first");
      String first = operator.inspect(name).get(0).id();
      redis.set(key, "second");
      assertFalse(operator.forceRelease(name, first));
      assertTrue(operator.forceRelease(name, operator.inspect(name).get(0).id()));
      assertFalse(redis.exists(key));

      redis.rpush(key, "data");
      String data = operator.inspect(name).get(0).id();
      assertThrows(LockConfigurationException.class, () -> operator.forceRelease(name, data));
      assertEquals(1, redis.llen(key));
    }
  }
}
