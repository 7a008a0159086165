package dev.holdfast.spi;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.holdfast.Property;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class NamesTest {
  @ParameterizedTest
  @CsvSource({
    "order:42_a.B-c, order:42_a.B-c",
    "a/b, a%2Fb",
    "'a b+', a%20b%2B",
    "%2F, %252F",
    "., %2E",
    ".., %2E%2E",
    "..., ...",
    "{}#, %7B%7D%23",
    "🔒, %F0%9F%94%92"
  })
  void theStoredFormIsFixed(String name, String key) {
    assertEquals(key, Names.encode(name));
  }

  @Test
  void everyNameComesBackFromItsSafeEncoding() {
    Property.forAll(
        random -> {
          String name = Property.text(random, random.nextBoolean() ? 3 : 256);
          String key = Names.encode(name);
          assertTrue(key.matches("[A-Za-z0-9_.:%-]+"), key);
          assertFalse(key.matches("\\.\\.?"), key);
          assertEquals(name, Names.decode(key));
        });
  }

  @Test
  void encodingKeepsPrefixes() {
    Property.forAll(
        random -> {
          String prefix = "p" + Property.text(random, 5);
          assertTrue(
              Names.encode(prefix + Property.text(random, 5)).startsWith(Names.encode(prefix)));
        });
  }

  @Test
  void foreignTextIsShownAsItIs() {
    for (String foreign : List.of("100%", "%zz", "%2f", "%41", "a+b", "%FF", "")) {
      assertEquals(foreign, Names.decode(foreign));
    }
  }

  @Test
  void theLimitCountsUtf8Bytes() {
    assertEquals(1024, Names.encode("a".repeat(1024)).length());
    assertEquals(3072, Names.encode("é".repeat(512)).length());
    for (String bad : List.of("", "a".repeat(1025), "é".repeat(512) + "a", "a\ud83d", "\udd12a")) {
      assertThrows(IllegalArgumentException.class, () -> Names.encode(bad));
    }
  }
}
