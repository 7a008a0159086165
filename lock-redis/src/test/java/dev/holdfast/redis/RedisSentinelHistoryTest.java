package dev.holdfast.redis;

import dev.holdfast.tck.history.HistoryCheck;
import org.junit.jupiter.api.Test;

class RedisSentinelHistoryTest {
  @Test
  void noRuleIsBrokenUnderRandomFaults() throws Exception {
    try (SentinelFixture redis = new SentinelFixture()) {
      HistoryCheck.of(redis).lossyFault("kill the primary", random -> redis.killPrimary()).run();
    }
  }
}
