package dev.holdfast.redis;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import redis.clients.jedis.util.JedisClusterCRC16;

class KeysTest {
  @Test
  void theStoredNamesNeverChange() {
    assertEquals(List.of("ns:{a}", "ns:{a}#queue", "ns:#last"), new Keys("ns", false).of("a"));
    assertEquals(List.of("a", "{a}#queue", "#last"), new Keys("", false).of("a"));
    assertEquals(List.of("ns:{1}", "ns:{1}#queue", "ns:{1}#last"), new Keys("ns", true).of("1"));
    assertEquals("ns:{3560}#grants:c", new Keys("ns", true).channel(0, "c"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"ns", ""})
  void allKeysOfANameAndItsChannelShareItsSlot(String namespace) {
    Keys keys = new Keys(namespace, true);
    for (int slot = 0; slot < Keys.SLOTS; slot++) {
      assertEquals(slot, JedisClusterCRC16.getSlot(keys.channel(slot, "c")));
    }
    for (String name : List.of("a", "a%7Bb%7D", "%7D%7B", "a:b")) {
      for (String key : keys.of(name)) {
        assertEquals(keys.slot(name), JedisClusterCRC16.getSlot(key));
      }
    }
  }

  @Test
  void onlyLocksAndQueuesAreListed() {
    Keys keys = new Keys("ns", true);
    assertEquals(Optional.of("a"), keys.nameOf("ns:{a}"));
    assertEquals(Optional.of("a"), keys.nameOf("ns:{a}#queue"));
    for (String other : List.of("ns:{1}#last", "ns:{", "ns:{}", "ns:{a", "ns:{a}b}")) {
      assertEquals(Optional.empty(), keys.nameOf(other));
    }
  }
}
