package dev.holdfast.tck;

/** Which other checks a check may run beside. */
enum Pace {
  /** Keeps a core busy, so few run at once, and before any short TTL is at stake. */
  WORKS,
  /** Mostly waits for time to pass, so many run at once. */
  WAITS,
  /** Calls {@link Stage#restartStore()} once. These run after the others, and share one restart. */
  RESTARTS,
  /** Disturbs the store or the JVM, so nothing runs beside it. */
  ALONE
}
