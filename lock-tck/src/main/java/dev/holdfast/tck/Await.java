package dev.holdfast.tck;

import java.time.Duration;
import java.util.concurrent.Callable;

/** Waits on conditions, so that tests need not guess how long something takes. */
public final class Await {
  /** The limit for what should happen at once: it only bounds a failing test on a busy machine. */
  public static final Duration PATIENCE = Duration.ofSeconds(20);

  private static final long LONGEST_PAUSE_MILLIS = 25;

  private Await() {}

  /** As {@link #until(String, Duration, Callable)}, for up to {@link #PATIENCE}. */
  public static void until(String what, Callable<Boolean> condition) {
    until(what, PATIENCE, condition);
  }

  /**
   * Blocks until the condition is true. One that throws an exception counts as false.
   *
   * @param what completes "waiting until ..."
   * @throws AssertionError if it is false when asked after the limit, or on an interrupt
   */
  public static void until(String what, Duration limit, Callable<Boolean> condition) {
    long start = System.nanoTime();
    for (long pause = 1; ; pause = Math.min(2 * pause, LONGEST_PAUSE_MILLIS)) {
      boolean lastTry = System.nanoTime() - start > limit.toNanos();
      Exception failure = null;
      try {
        if (condition.call()) {
          return;
        }
      } catch (InterruptedException interrupt) {
        throw interrupted(what, interrupt);
      } catch (Exception thrown) {
        failure = thrown;
      }
      if (lastTry) {
        throw new AssertionError(
            "Gave up after " + limit.toMillis() + " ms of waiting until " + what, failure);
      }
      try {
        Thread.sleep(pause);
      } catch (InterruptedException interrupt) {
        throw interrupted(what, interrupt);
      }
    }
  }

  private static AssertionError interrupted(String what, InterruptedException interrupt) {
    Thread.currentThread().interrupt();
    return new AssertionError("Interrupted while waiting until " + what, interrupt);
  }
}
