package dev.holdfast.engine;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;

/** Bounded waits for clean-up that goes on in the background anyway. */
final class Futures {
  private Futures() {}

  /** Waits until the future is done or the time is up, and keeps the interrupt flag. */
  static void awaitUninterruptibly(Future<?> cleanUp, long nanos) {
    long end = System.nanoTime() + nanos;
    boolean interrupted = false;
    while (true) {
      try {
        cleanUp.get(end - System.nanoTime(), NANOSECONDS);
        break;
      } catch (InterruptedException e) {
        interrupted = true;
      } catch (ExecutionException | TimeoutException retriedByItsLine) {
        break;
      }
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }
}
