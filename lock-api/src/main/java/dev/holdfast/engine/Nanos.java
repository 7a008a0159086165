package dev.holdfast.engine;

import java.time.Duration;
import java.util.concurrent.TimeUnit;

/** Spans on the monotonic clock. Its readings may wrap, so compare them only by subtraction. */
final class Nanos {
  /** About 73 years: short enough that sums and differences of a few such spans never overflow. */
  static final long FOREVER = 1L << 61;

  private Nanos() {}

  static long of(Duration span) {
    return clamp(TimeUnit.NANOSECONDS.convert(span));
  }

  static long clamp(long nanos) {
    return Math.max(0, Math.min(nanos, FOREVER));
  }

  static long earlier(long time, long otherTime) {
    return time - otherTime < 0 ? time : otherTime;
  }
}
