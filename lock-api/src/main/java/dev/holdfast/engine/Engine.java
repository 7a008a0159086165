package dev.holdfast.engine;

import static java.util.concurrent.TimeUnit.MICROSECONDS;

import dev.holdfast.DistributedLock;
import dev.holdfast.Job;
import dev.holdfast.LossCause;
import dev.holdfast.engine.Scheduler.Pool;
import dev.holdfast.spi.Backend;
import dev.holdfast.spi.Capability;
import dev.holdfast.spi.ClaimState;
import dev.holdfast.spi.StoreContext;
import java.util.List;
import org.slf4j.LoggerFactory;

/** Puts one client's parts together, from the bottom layer up, and takes them down again. */
final class Engine {
  private static final long CLOSE_POLL_NANOS = MICROSECONDS.toNanos(500);

  /**
   * The classes with static state that a first acquisition would set up. A class whose set-up fails
   * stays unusable for good, so that must not happen on a stack that is about to overflow.
   */
  private static final List<Class<?>> SET_UP_EARLY =
      List.of(
          LossCause.class,
          ClaimState.class,
          HoldLimits.class,
          Scheduler.class,
          Request.class,
          Turn.class,
          Yielder.class,
          ClaimCycle.class,
          Line.class,
          SingleLease.class,
          BlockingAcquisition.class,
          ViewCondition.class,
          Dispatcher.class,
          BackOff.class,
          Errors.class,
          Tasks.class);

  static {
    try {
      for (Class<?> outer : SET_UP_EARLY) {
        for (Class<?> member : outer.getNestMembers()) {
          Class.forName(member.getName(), true, member.getClassLoader());
        }
      }
    } catch (ClassNotFoundException impossible) {
      throw new AssertionError(impossible);
    }
  }

  final Scheduler scheduler;
  final GuardedStore store;
  final Dispatcher dispatcher;
  final Leftovers leftovers;
  final OwnClaims claims;
  final News news;
  final Lines lines;
  final JobRecords jobRecords;
  private final Campaigns campaigns;
  private final ThreadHolds threadHolds;
  private final Acquisition.Parts acquisitionParts;
  private final long timeoutNanos;
  private volatile boolean closeBrokeOff;

  Engine(Backend backend, Settings settings, String clientId, Scheduler scheduler) {
    this.scheduler = scheduler;
    timeoutNanos = settings.timeout().toNanos();
    claims = new OwnClaims(clientId);
    news = new News(claims);

    Outage outage = new Outage(scheduler, LoggerFactory.getLogger(Outage.class));
    StoreContext context = new EngineContext(settings, clientId, scheduler, news);
    store = new GuardedStore(backend.open(context), settings.ttl(), outage);
    dispatcher = new Dispatcher(scheduler, outage, timeoutNanos);
    leftovers = new Leftovers(scheduler, store, dispatcher);

    Poller poller = new Poller(scheduler, store, claims);
    news.sendHintsTo(poller);

    lines =
        new Lines(
            new ClaimCycle.Parts(scheduler, store, dispatcher, leftovers, claims, poller),
            settings.turn().toNanos(),
            settings.tokenOffset());

    Listeners listeners = new Listeners(settings.listeners(), scheduler);
    Holders holders =
        new Holders(scheduler, store, backend.capabilities().contains(Capability.INSPECTION));
    acquisitionParts =
        new Acquisition.Parts(
            scheduler, timeoutNanos, store, lines, listeners, holders, new Yielder(scheduler));
    jobRecords = new JobRecords(store, lines, context.owner());
    threadHolds = new ThreadHolds(scheduler);
    campaigns = new Campaigns(scheduler, lines);

    List<Runnable> chores =
        List.of(
            threadHolds::giveUpThoseOfDeadThreads,
            lines::tend,
            leftovers::tend,
            this::resumeClosing);
    new Clock(scheduler, store, claims, poller, chores).start();
  }

  DistributedLock lockOf(LockSpec spec) {
    return new NamedLock(acquisitionParts, threadHolds, campaigns, spec);
  }

  Job jobOf(LockKey name) {
    return new NamedJob(acquisitionParts, jobRecords, name, HoldLimits.NONE);
  }

  void close() {
    if (lines.markClosed()) {
      try {
        finishClosing();
      } catch (Error unexpected) {
        closeBrokeOff = true;
        throw unexpected;
      }
    }
  }

  private void resumeClosing() {
    if (closeBrokeOff) {
      scheduler.run(Pool.IO, this::finishClosing);
      closeBrokeOff = false;
    }
  }

  /** The store is closed only once every lease is invalid, since that may end its session. */
  private void finishClosing() {
    leftovers.beginClose();
    lines.tend();
    boolean tasksEnded = campaigns.endAll();
    awaitRemovals();
    if (tasksEnded) {
      store.close();
      scheduler.shutDown();
    }
  }

  /** Waits for as long as some claim is removed within each request timeout. */
  private void awaitRemovals() {
    boolean interrupted = false;
    int before = Integer.MAX_VALUE;
    long limit = 0;
    for (int left = unfinished(); left > 0; left = unfinished()) {
      long now = scheduler.nanoTime();
      if (left < before) {
        before = left;
        limit = now + timeoutNanos;
      } else if (now - limit >= 0) {
        break;
      }
      interrupted |= Thread.interrupted();
      scheduler.park(CLOSE_POLL_NANOS);
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }

  /** Lines are counted first, since a line adds its leftover before it retires. */
  private int unfinished() {
    return lines.count() + leftovers.count();
  }
}
