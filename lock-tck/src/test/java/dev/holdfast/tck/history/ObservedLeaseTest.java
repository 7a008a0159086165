package dev.holdfast.tck.history;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.holdfast.Lease;
import dev.holdfast.LockLostException;
import dev.holdfast.tck.Await;
import dev.holdfast.tck.history.Message.Kind;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The engine does not make these mistakes, so a lease that lies stands in for it. */
class ObservedLeaseTest {
  private final List<Message> sent = new ArrayList<>();
  private boolean valid = true;
  private final ObservedLease held =
      new ObservedLease("lease", lyingLease(), List.of("a"), 1, System.nanoTime(), sent::add);

  @Test
  void aLeaseThatTurnsValidAgainIsReported() {
    valid = false;
    held.checkValid();
    valid = true;
    held.checkValid();
    assertEquals(List.of("L4"), fields(Kind.VIOLATION, 0));
  }

  @Test
  void aLostLeaseMustSaySoWhenClosed() {
    valid = false;
    held.checkValid();
    held.release(
        () -> {
          throw new LockLostException("lost");
        });
    assertEquals(List.of(), fields(Kind.VIOLATION, 0));
    held.release(() -> {});
    assertEquals(List.of("R2"), fields(Kind.VIOLATION, 0));
  }

  @Test
  void aLeaseValidPastItsMaximumHoldIsReported() {
    held.expectMaxHold(Duration.ofMillis(1));
    long start = System.nanoTime();
    Await.until("the hold is over", () -> System.nanoTime() - start > 1_000_000);
    held.checkValid();
    assertEquals(List.of("L9"), fields(Kind.VIOLATION, 0));
  }

  @Test
  void aMinimumHoldCountsOnlyUntilTheDeadline() {
    held.expectMinHold(Duration.ofDays(1));
    long keptFor = Long.parseLong(fields(Kind.KEPT, 1).get(0)) - System.nanoTime();
    assertEquals(59, Duration.ofNanos(keptFor - 1).toMinutes());
  }

  private List<String> fields(Kind kind, int index) {
    return sent.stream().filter(m -> m.kind() == kind).map(m -> m.text(index)).toList();
  }

  private Lease lyingLease() {
    return (Lease)
        Proxy.newProxyInstance(
            getClass().getClassLoader(),
            new Class<?>[] {Lease.class},
            (proxy, method, arguments) ->
                switch (method.getName()) {
                  case "isValid" -> valid;
                  case "token" -> 1L;
                  case "name" -> "a";
                  case "remaining" -> Duration.ofHours(1);
                  default -> throw new UnsupportedOperationException(method.getName());
                });
  }
}
