package dev.holdfast.engine;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.holdfast.spi.Backend;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;

/** One client's parts, its lines, and their start and end. */
final class Engine {
  final Settings settings;
  final Scheduler scheduler;
  final long turnNanos;
  final long timeoutNanos;
  final Tickets tickets;
  final OrderedIo orderedIo;
  final Leftovers leftovers;
  final Listeners listeners;
  final ThreadHolds threadHolds = new ThreadHolds();
  final GuardedStore store;
  final Watchdog watchdog;

  /** Work that must stop with the client, such as a campaign between two attempts. */
  final Set<Runnable> closeHooks = ConcurrentHashMap.newKeySet();

  private final Map<String, Line> sharedLines = new ConcurrentHashMap<>();
  private final Set<Line> privateLines = ConcurrentHashMap.newKeySet();
  private final AtomicBoolean closed = new AtomicBoolean();
  private final Object drained = new Object();
  private volatile boolean givenUpOnStore;

  /**
   * Orders a release before the next acquisition in memory, even where only the store links them.
   */
  private final AtomicBoolean releaseFence = new AtomicBoolean();

  Engine(Backend backend, Settings settings, String clientId, Scheduler scheduler) {
    this.settings = settings;
    this.scheduler = scheduler;
    turnNanos = settings.turn().toNanos();
    timeoutNanos = settings.timeout().toNanos();
    tickets = new Tickets(clientId);
    orderedIo = new OrderedIo(scheduler);
    leftovers = new Leftovers(scheduler);
    listeners = new Listeners(settings.listeners(), scheduler);
    store =
        new GuardedStore(backend.open(new EngineContext(settings, clientId, scheduler, tickets)));
    watchdog = new Watchdog(this);
  }

  long now() {
    return scheduler.nanoTime();
  }

  Duration ttl() {
    return store.grantedTtl().orElse(settings.ttl());
  }

  long ttlNanos() {
    return Nanos.of(ttl());
  }

  void publishRelease() {
    releaseFence.set(true);
  }

  void observeReleases() {
    boolean unused = releaseFence.get();
  }

  /**
   * Puts a waiter in line. One that may block also places the claim, if that falls to it.
   *
   * @param oneAttempt it will not wait, so it asks the store itself unless the answer is known
   */
  Line enqueue(LockKey lock, Waiter waiter, boolean oneAttempt, boolean mayBlock) {
    boolean takesTurns = lock.isExclusive() && turnNanos > 0;
    if (takesTurns && oneAttempt) {
      Line shared = sharedLines.get(lock.key());
      if (shared != null && shared.isTaken()) {
        waiter.refuse(null);
        return shared;
      }
    }
    while (true) {
      Line line;
      if (takesTurns && !oneAttempt) {
        line = sharedLines.computeIfAbsent(lock.key(), key -> new Line(this, lock));
      } else {
        line = new Line(this, lock);
        privateLines.add(line);
      }
      Line.Joined joined = line.join(waiter, oneAttempt, mayBlock);
      if (joined == Line.Joined.TO_PLACE) {
        line.place();
      }
      if (joined != Line.Joined.TOO_LATE) {
        return line;
      }
    }
  }

  void retire(Line line) {
    if (!sharedLines.remove(line.lock.key(), line)) {
      privateLines.remove(line);
    }
    if (isClosed()) {
      synchronized (drained) {
        drained.notifyAll();
      }
    }
  }

  int lineCount() {
    return sharedLines.size() + privateLines.size();
  }

  boolean isClosed() {
    return closed.get();
  }

  void ensureOpen() {
    if (isClosed()) {
      throw Errors.clientClosed();
    }
  }

  /** A closing client does not wait out one timeout per claim. */
  void noteFailedRemoval() {
    if (isClosed()) {
      givenUpOnStore = true;
    }
  }

  boolean hasGivenUpOnStore() {
    return givenUpOnStore;
  }

  /** Ends all waits and leases without blocking. Returns false if that was done before. */
  boolean beginClose() {
    if (!closed.compareAndSet(false, true)) {
      return false;
    }
    sharedLines.values().forEach(Line::shutDown);
    privateLines.forEach(Line::shutDown);
    closeHooks.forEach(Runnable::run);
    return true;
  }

  void close() {
    if (beginClose()) {
      awaitRemovals();
      givenUpOnStore = true;
      store.close();
      scheduler.shutDown();
    }
  }

  /** Waits for as long as some claim is removed within each request timeout. */
  private void awaitRemovals() {
    boolean interrupted = false;
    synchronized (drained) {
      int linesBefore = Integer.MAX_VALUE;
      long limit = 0;
      for (int lines = lineCount(); lines > 0; lines = lineCount()) {
        if (lines < linesBefore) {
          linesBefore = lines;
          limit = now() + timeoutNanos;
        } else if (now() - limit >= 0) {
          break;
        }
        try {
          NANOSECONDS.timedWait(drained, limit - now());
        } catch (InterruptedException e) {
          interrupted = true;
        }
      }
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }
}
