package dev.holdfast.engine;

import dev.holdfast.LockException;
import dev.holdfast.LossCause;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One use of a granted claim. */
final class SingleLease extends EngineLease {
  private static final Logger LOG = LoggerFactory.getLogger(SingleLease.class);
  private static final CompletableFuture<?> DONE = CompletableFuture.completedFuture(true);

  final Ticket ticket;
  private final Line line;
  private final long token;
  private volatile boolean live = true;

  /** Set before the lease turns invalid, so whoever sees that can also tell why. */
  private volatile @Nullable LossCause loss;

  private volatile long minHoldEnd;
  private volatile long maxHoldEnd;

  SingleLease(Engine engine, Ticket ticket, long token) {
    super(engine);
    this.ticket = ticket;
    this.line = ticket.line;
    this.token = token;
    minHoldEnd = ticket.grantedAt;
    maxHoldEnd = ticket.grantedAt + Nanos.FOREVER;
  }

  @Override
  boolean start(HoldLimits limits) {
    engine.observeReleases();
    if (!isValid()) {
      return false;
    }
    if (limits.minNanos() > 0) {
      minHoldEnd = engine.now() + limits.minNanos();
    }
    if (limits.maxNanos() < Nanos.FOREVER) {
      maxHoldEnd = engine.now() + limits.maxNanos();
      Scheduler.Timer timer = engine.scheduler.after(limits.maxNanos(), line::expireIfDue);
      whenEnded(cause -> timer.cancel());
    }
    return true;
  }

  @Override
  public String name() {
    return line.lock.name();
  }

  @Override
  public long token() {
    return token;
  }

  @Override
  public long token(String name) {
    if (!name.equals(name())) {
      throw new IllegalArgumentException("This lease is only on lock " + describe());
    }
    return token;
  }

  @Override
  public boolean isValid() {
    return remainingNanos() > 0;
  }

  @Override
  public Duration remaining() {
    return Duration.ofNanos(remainingNanos());
  }

  private long remainingNanos() {
    while (live) {
      long remaining = Nanos.earlier(ticket.deadline, maxHoldEnd) - engine.now();
      if (remaining > 0) {
        return live ? remaining : 0;
      }
      // A renewal may be moving the deadline right now. Only the line can make a loss final.
      line.expireIfDue();
    }
    return 0;
  }

  boolean isPastMaxHold(long time) {
    return time - maxHoldEnd >= 0;
  }

  @Override
  public void verify() {
    throwUnlessValid();
    try {
      line.onAnswer(ticket, engine.store.verify(ticket.claim), true);
    } catch (LockException failure) {
      throwUnlessValid();
      throw failure;
    }
    throwUnlessValid();
  }

  @Override
  void release() {
    engine.publishRelease();
    if (line.release(this, minHoldEnd)) {
      removeClaim();
    }
  }

  @Override
  CompletableFuture<?> releaseInBackground(boolean keepMinHold) {
    engine.publishRelease();
    return line.release(this, keepMinHold ? minHoldEnd : ticket.grantedAt)
        ? CompletableFuture.runAsync(this::removeClaim, engine.scheduler::io)
        : DONE;
  }

  private void removeClaim() {
    if (!line.remove(ticket).held()) {
      lose(LossCause.REMOVED);
    }
  }

  @Override
  void revoke(LossCause cause) {
    line.revoke(this, cause);
  }

  @Override
  @Nullable LossCause loss() {
    return loss;
  }

  void invalidate() {
    live = false;
  }

  void lose(LossCause cause) {
    loss = cause;
    invalidate();
    end(cause);
    if (cause != LossCause.CLIENT_CLOSED) {
      engine.scheduler.callback(() -> LOG.warn("Lock {} was lost: {}", describe(), cause));
    }
  }

  @Override
  String describe() {
    return line.lock.toString();
  }
}
