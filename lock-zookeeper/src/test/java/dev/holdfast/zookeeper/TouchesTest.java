package dev.holdfast.zookeeper;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.OptionalLong;
import org.junit.jupiter.api.Test;

class TouchesTest {
  private static final long TTL = 1200;

  private final Touches touches = new Touches();

  @Test
  void aRequestCountsAQuarterOfTheTtlAfterItsAnswer() {
    touches.answered(0, 50, TTL);
    touches.answered(349, 400, TTL);
    assertEquals(OptionalLong.empty(), touches.provenByWrite());
    touches.answered(350, 400, TTL);
    assertEquals(OptionalLong.of(0), touches.provenByWrite());
  }

  @Test
  void aSlowAnswerToAWriteProvesNoMoreThanAQuickOne() {
    touches.answered(0, 1, TTL);
    touches.answered(100, 5000, TTL);
    assertEquals(OptionalLong.empty(), touches.provenByWrite());
  }

  @Test
  void renewalsEverySixthOfTheTtlProveTheOneBeforeLast() {
    for (long sent = 0; sent <= 1000; sent += TTL / 6) {
      touches.answered(sent, sent + 5, TTL);
    }
    assertEquals(OptionalLong.of(600), touches.provenByWrite());
  }

  @Test
  void anOlderRequestDoesNotTakeBackWhatAHandshakeProved() {
    touches.answered(0, 1, TTL);
    touches.reachedLeader(200);
    touches.answered(400, 401, TTL);
    assertEquals(OptionalLong.of(200), touches.provenByWrite());
  }

  @Test
  void theClockMayWrap() {
    long start = Long.MAX_VALUE - 100;
    touches.answered(start, start + 1, TTL);
    touches.answered(start + 50, start + 51, TTL);
    assertEquals(OptionalLong.empty(), touches.provenByWrite());
    touches.answered(start + 400, start + 401, TTL);
    assertEquals(OptionalLong.of(start + 50), touches.provenByWrite());
  }
}
