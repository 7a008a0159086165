package dev.holdfast.engine;

/** The shortest and longest time that a lease keeps its lock. */
record HoldLimits(long minNanos, long maxNanos) {
  static final HoldLimits NONE = new HoldLimits(0, Nanos.FOREVER);

  HoldLimits {
    if (maxNanos <= 0) {
      throw new IllegalArgumentException("The maximum hold must be positive");
    }
    if (minNanos > maxNanos) {
      throw new IllegalArgumentException("The minimum hold must not be above the maximum hold");
    }
  }
}
