package dev.holdfast.redis;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.holdfast.LockClient;
import dev.holdfast.LockLostException;
import dev.holdfast.tck.ChildJvm;
import java.util.Optional;
import java.util.UUID;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import redis.clients.jedis.RedisClient;

class FencedValueTest {
  private static final SingleFixture REDIS = new SingleFixture();

  private final RedisClient jedis = RedisClient.create(REDIS.url());
  private final String key = UUID.randomUUID().toString();
  private final FencedValue value = FencedValue.at(jedis, key);

  @AfterEach
  void disconnect() {
    jedis.close();
  }

  @AfterAll
  static void stopServer() {
    REDIS.close();
  }

  @ParameterizedTest
  @CsvSource({
    "0,1",
    "9,10",
    "9007199254740992,9007199254740993",
    "9223372036854775806,9223372036854775807"
  })
  void neighbouringTokensAreToldApart(long older, long newer) {
    value.write(older, "old");
    value.write(newer, "new");
    assertThrows(LockLostException.class, () -> value.write(older, "stale"));
    assertThrows(LockLostException.class, () -> value.read(older));
    assertEquals(Optional.of("new"), value.read(newer));
  }

  @Test
  void aReadShutsEarlierHoldersOutAndOneTokenMayWriteAgain() {
    assertEquals(Optional.empty(), value.read(2));
    assertThrows(LockLostException.class, () -> value.write(1, "stale"));
    value.write(2, "");
    assertEquals(Optional.of(""), value.read(2));
    jedis.scriptFlush();
    value.write(2, "ü') --");
    assertEquals("ü') --", jedis.hget(key, "value"));
    assertThrows(IllegalArgumentException.class, () -> value.write(-1, "x"));
  }

  @Test
  void aHolderPausedPastItsTtlCannotOverwriteItsSuccessor() throws Exception {
    jedis.hset("stock", "value", "10");
    try (ChildJvm holder = ChildJvm.start(SlowSeller.class, REDIS.url());
        LockClient locks = REDIS.connect("")) {
      assertEquals("read 10", holder.expectLine());
      holder.pause();
      FencingSamples.sellOne(locks, jedis);
      FencingSamples.sellOne(locks, jedis);
      holder.resume();
      holder.send("write");
      assertEquals("refused", holder.expectLine());
      assertEquals("8", jedis.hget("stock", "value"));
    }
  }

  /** Reads the stock under the lock, and writes it when told to, without checking its lease. */
  static final class SlowSeller {
    public static void main(String[] arguments) throws Exception {
      FencedValue stock = FencedValue.at(RedisClient.create(arguments[0]), "stock");
      long token = LockClient.connect(arguments[0] + "?ttl=2s").lock("stock").acquire().token();
      int left = Integer.parseInt(stock.read(token).orElseThrow());
      System.out.println("read " + left);
      System.in.read();
      try {
        stock.write(token, Integer.toString(left - 1));
        System.out.println("written");
      } catch (LockLostException e) {
        System.out.println("refused");
      }
    }
  }
}
