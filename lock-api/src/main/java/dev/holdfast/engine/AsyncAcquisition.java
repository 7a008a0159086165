package dev.holdfast.engine;

import dev.holdfast.Lease;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Takes a lock's names one after another with no thread of its own. Its steps run on callback
 * threads, one at a time: each is started by the settling of the waiter before.
 */
@SuppressWarnings("FutureReturnValueIgnored") // Stages here only pass work on, and cannot fail.
final class AsyncAcquisition {
  private final Engine engine;
  private final NamedLock lock;
  private final long startedAt;
  private final long waitEnd;
  private final CompletableFuture<Lease> future = new CompletableFuture<>();
  private final List<SingleLease> taken = new ArrayList<>(1);
  private @Nullable Step step;

  AsyncAcquisition(Engine engine, NamedLock lock, long waitNanos) {
    this.engine = engine;
    this.lock = lock;
    startedAt = engine.now();
    waitEnd = startedAt + waitNanos;
  }

  CompletableFuture<Lease> start() {
    takeNext();
    future.whenComplete((lease, failure) -> stopWaiting());
    return future;
  }

  private synchronized void takeNext() {
    step = new Step(lock.members().get(taken.size()));
    step.begin();
    if (future.isDone()) {
      stopWaiting();
    }
  }

  private synchronized void stopWaiting() {
    if (step != null && step.line != null) {
      step.line.leave(step);
    }
  }

  private void onSettled(Step settled) {
    synchronized (this) {
      settled.timer.cancel();
      step = null;
    }
    try {
      SingleLease lease = settled.outcome();
      if (lease != null) {
        taken.add(lease);
      }
      if (future.isDone()) {
        giveBack();
      } else if (lease == null) {
        lock.noteTimeout(startedAt);
        fail(Errors.stillTaken(lock));
      } else if (taken.size() < lock.members().size()) {
        takeNext();
      } else {
        deliver();
      }
    } catch (RuntimeException failure) {
      fail(failure);
    }
  }

  private void deliver() {
    EngineLease lease = MultiLease.of(engine, taken);
    if (!lock.handOver(lease, startedAt)) {
      giveBack();
      lock.ensureTimeToRetry(waitEnd);
      takeNext();
    } else if (!future.complete(lease)) {
      lease.discard();
    }
  }

  private CompletableFuture<?> giveBack() {
    CompletableFuture<?> givenBack = MultiLease.discardAll(engine, taken);
    taken.clear();
    return givenBack;
  }

  /** Fails the future once the names taken so far are free again, or time is up. */
  private void fail(RuntimeException failure) {
    if (taken.isEmpty()) {
      future.completeExceptionally(failure);
      return;
    }
    Runnable report = () -> engine.scheduler.callback(() -> future.completeExceptionally(failure));
    Scheduler.Timer limit = engine.scheduler.after(lock.timeToCleanUp(waitEnd), report);
    giveBack().thenRun(report).thenRun(limit::cancel);
  }

  private final class Step extends Waiter {
    private final LockKey member;
    private @Nullable Line line;
    private Scheduler.Timer timer = () -> {};

    Step(LockKey member) {
      this.member = member;
    }

    void begin() {
      long remaining = waitEnd - engine.now();
      Line joined = engine.enqueue(member, this, remaining <= 0, false);
      line = joined;
      if (!isSettled() && remaining < Nanos.FOREVER / 2) {
        timer = engine.scheduler.after(Nanos.clamp(remaining), () -> endWait(joined));
      }
    }

    private void endWait(Line joined) {
      synchronized (AsyncAcquisition.this) {
        joined.onWaitEnded(this);
        if (!isSettled()) {
          long allowance = Nanos.clamp(waitEnd + engine.timeoutNanos - engine.now());
          timer = engine.scheduler.after(allowance, () -> joined.onOverrun(this));
        }
      }
    }

    @Override
    void wake() {
      engine.scheduler.callback(() -> onSettled(this));
    }
  }
}
