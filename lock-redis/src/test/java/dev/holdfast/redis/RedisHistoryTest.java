package dev.holdfast.redis;

import static dev.holdfast.redis.RedisFixture.on;

import dev.holdfast.tck.history.HistoryCheck;
import org.junit.jupiter.api.Test;
import redis.clients.jedis.Jedis;

class RedisHistoryTest {
  @Test
  void noRuleIsBrokenUnderRandomFaults() throws Exception {
    try (SingleFixture redis = new SingleFixture()) {
      HistoryCheck.of(redis)
          .fault("flush the scripts", random -> on(redis.server, Jedis::scriptFlush))
          .run();
    }
  }
}
