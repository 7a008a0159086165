package dev.holdfast.spi;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.time.Duration;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class DurationsTest {
  @ParameterizedTest
  @CsvSource({
    "0, 0",
    "500ms, 500",
    "' 30 S ', 30000",
    "1.5s, 1500",
    "2m, 120000",
    "2 minutes, 120000",
    "1h, 3600000",
    "1d, 86400000",
    "PT30S, 30000",
    "pt0.25s, 250"
  })
  void readsWhatPeopleWrite(String text, long millis) {
    assertEquals(Duration.ofMillis(millis), Durations.parse(text));
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "30", "s", "-1s", "1,5s", "3 weeks", "999999999999999999d"})
  void refusesWhatIsAmbiguousOrTooLong(String text) {
    assertThrows(IllegalArgumentException.class, () -> Durations.parse(text));
  }
}
