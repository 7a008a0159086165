package dev.holdfast.tck;

import static dev.holdfast.tck.Await.PATIENCE;
import static dev.holdfast.tck.Expect.assertFree;
import static dev.holdfast.tck.Expect.hold;
import static dev.holdfast.tck.Expect.resultOf;
import static dev.holdfast.tck.Need.TCP;
import static dev.holdfast.tck.Stage.NAME;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.holdfast.BackendUnavailableException;
import dev.holdfast.DistributedLock;
import dev.holdfast.Lease;
import dev.holdfast.LockClient;
import dev.holdfast.LockListener;
import dev.holdfast.LockLostException;
import dev.holdfast.LossCause;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Semaphore;

/** Rule H4. */
final class ListenerChecks {
  private ListenerChecks() {}

  private static final class Recorder implements LockListener {
    final List<String> events = new CopyOnWriteArrayList<>();
    final List<Duration> times = new CopyOnWriteArrayList<>();

    @Override
    public void acquired(String name, Duration waited) {
      note("acquired " + name, waited);
    }

    @Override
    public void timedOut(String name, Duration waited) {
      note("timed out " + name, waited);
    }

    @Override
    public void released(String name, Duration held) {
      note("released " + name, held);
    }

    @Override
    public void lost(String name, Duration held, LossCause cause) {
      note("lost " + name + " " + cause, held);
    }

    private void note(String event, Duration time) {
      times.add(time);
      events.add(event);
    }

    void assertSaw(String... expected) {
      Await.until("all events have come", () -> events.size() >= expected.length);
      assertEquals(List.of(expected), events);
    }
  }

  @Proves(Rule.H4)
  static void listenerSeesEachOutcomeInOrderWithItsTime(Stage stage) throws Exception {
    Recorder recorder = new Recorder();
    DistributedLock lock = stage.lock(builder -> builder.listener(recorder));
    Duration wait = Duration.ofMillis(50);
    Lease released = hold(lock);
    assertTrue(lock.tryAcquire(wait).isEmpty(), "a held lock was granted");
    released.close();
    Lease lost = hold(lock);
    stage.dropClaims(NAME);
    assertThrows(LockLostException.class, lost::close);
    recorder.assertSaw(
        "acquired seat", "timed out seat", "released seat", "acquired seat", "lost seat REMOVED");
    assertTrue(recorder.times.get(1).compareTo(wait) >= 0, "waited " + recorder.times.get(1));
    assertTrue(recorder.times.get(2).compareTo(wait) >= 0, "held " + recorder.times.get(2));
  }

  @Proves(value = Rule.H4, needs = TCP)
  static void listenerSeesAnExpiryAndTakesNoOutageForATimeout(Stage stage) throws Exception {
    Relay relay = stage.relay();
    Recorder recorder = new Recorder();
    LockClient client =
        stage.clientVia(
            relay, stage.shortTtl(), Stage.IMPATIENT, builder -> builder.listener(recorder));
    hold(client.lock(NAME));
    relay.partition();
    assertThrows(BackendUnavailableException.class, client.lock("other")::tryAcquire);
    recorder.assertSaw("acquired seat", "lost seat EXPIRED");
  }

  @Proves(Rule.H4)
  static void listenerThatThrowsOrBlocksHarmsNoLock(Stage stage) throws Exception {
    Semaphore gate = new Semaphore(0);
    LockListener harmful =
        new LockListener() {
          @Override
          public void acquired(String name, Duration waited) {
            throw new IllegalStateException("a listener that fails");
          }

          @Override
          public void released(String name, Duration held) {
            gate.acquireUninterruptibly();
          }
        };
    DistributedLock lock = stage.lock(builder -> builder.listener(harmful));
    stage.closeLater(() -> gate.release(2));
    stage.spawnAction(() -> hold(lock).close()).result();
    Await.until("the listener blocks", gate::hasQueuedThreads);
    resultOf(lock.acquireAsync(PATIENCE)).close();
    assertFree(stage.lock());
  }
}
