package dev.holdfast.tck;

import static dev.holdfast.tck.Await.PATIENCE;
import static dev.holdfast.tck.Expect.assertFree;
import static dev.holdfast.tck.Expect.assertTaken;
import static dev.holdfast.tck.Expect.hold;
import static dev.holdfast.tck.Need.TCP;
import static dev.holdfast.tck.Pace.WAITS;
import static dev.holdfast.tck.Stage.NAME;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.fail;

import dev.holdfast.DistributedLock;
import dev.holdfast.LockLostException;
import dev.holdfast.LockTimeoutException;
import java.io.IOException;
import java.time.Duration;
import org.junit.jupiter.api.function.Executable;

/** Rule E1. */
final class CallChecks {
  private CallChecks() {}

  @Proves(Rule.E1)
  static void functionRunsUnderTheLockWhichIsThenFreed(Stage stage) throws Exception {
    DistributedLock rival = stage.lock();
    Thread caller = Thread.currentThread();
    String result =
        stage
            .lock()
            .call(
                PATIENCE,
                lease -> {
                  assertSame(caller, Thread.currentThread());
                  assertTaken(rival);
                  return lease.name();
                });
    assertEquals(NAME, result);
    assertFree(rival);
  }

  @Proves(Rule.E1)
  static void functionDoesNotRunWithoutTheLock(Stage stage) throws Exception {
    hold(stage.lock());
    DistributedLock lock = stage.lock();
    assertThrows(
        LockTimeoutException.class,
        () -> lock.call(Duration.ofMillis(20), lease -> fail("the function ran")));
  }

  @Proves(Rule.E1)
  static void functionsOwnExceptionWinsOverALoss(Stage stage) {
    DistributedLock lock = stage.lock();
    IOException own = new IOException("the function failed");
    Executable call =
        () ->
            lock.call(
                PATIENCE,
                lease -> {
                  stage.dropClaims(NAME);
                  throw own;
                });
    assertSame(own, assertThrows(IOException.class, call));
    assertEquals(1, own.getSuppressed().length, "suppressed exceptions");
    assertInstanceOf(LockLostException.class, own.getSuppressed()[0]);
  }

  @Proves(value = Rule.E1, pace = WAITS)
  static void droppedClaimInterruptsTheFunction(Stage stage) {
    assertInterruptedBy(stage.lock(stage.tripleTtl()), () -> stage.dropClaims(NAME));
  }

  @Proves(value = Rule.E1, needs = TCP)
  static void partitionInterruptsTheFunction(Stage stage) {
    Relay relay = stage.relay();
    assertInterruptedBy(stage.lockVia(relay, stage.shortTtl()), relay::partition);
  }

  private static void assertInterruptedBy(DistributedLock lock, Expect.Action fault) {
    Executable call =
        () ->
            lock.call(
                PATIENCE,
                lease -> {
                  // On another thread, so that the interrupt cannot strike the fixture.
                  Task<Boolean> striking =
                      Task.start(
                          Threads.PLATFORM,
                          () -> {
                            fault.run();
                            return true;
                          });
                  assertThrows(InterruptedException.class, () -> Thread.sleep(PATIENCE.toMillis()));
                  boolean struck = striking.result();
                  assertFalse(lease.isValid(), "the function was interrupted under a valid lease");
                  return struck;
                });
    assertThrows(LockLostException.class, call);
    assertFalse(Thread.interrupted(), "the interrupt outlasted the call");
  }
}
