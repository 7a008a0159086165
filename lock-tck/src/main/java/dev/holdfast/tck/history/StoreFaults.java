package dev.holdfast.tck.history;

import dev.holdfast.BackendUnavailableException;
import dev.holdfast.ClaimInfo;
import dev.holdfast.LockClient;
import dev.holdfast.tck.history.HistoryCheck.Fault;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Random;

/**
 * What can befall the store. Each method blocks until it is over, and tells whether it happened.
 */
final class StoreFaults {
  /** Longer than any round: the excuse for a removal that may still be on its way. */
  private static final Duration UNBOUNDED = Duration.ofDays(365);

  private final RunContext context;
  private final LockClient operator;

  StoreFaults(RunContext context, LockClient operator) {
    this.context = context;
    this.operator = operator;
  }

  boolean restart(Random random) throws Exception {
    return run(
        unused -> context.fixture().restart(), context.fixture().restartMayLoseClaims(), random);
  }

  boolean run(Fault fault, boolean lossy, Random random) throws Exception {
    long start = System.nanoTime();
    fault.inject(random);
    if (lossy) {
      Workload.NAMES.forEach(name -> excuse(name, start, context.ttl()));
    }
    return true;
  }

  boolean dropClaims(Node victim, Random random) throws Exception {
    String name = heldName(victim, random);
    long start = System.nanoTime();
    context.fixture().dropClaims(context.namespace(), name);
    excuse(name, start, context.ttl());
    return true;
  }

  boolean forceRelease(Node victim, Random random) throws InterruptedException {
    String name = heldName(victim, random);
    Optional<ClaimInfo> holder;
    try {
      holder = operator.inspect(name).stream().filter(ClaimInfo::held).findFirst();
    } catch (BackendUnavailableException stillReconnecting) {
      return false;
    }
    if (holder.isEmpty()) {
      return false;
    }
    long start = System.nanoTime();
    try {
      // False may be the answer to a driver's second try, so it is excused as well.
      boolean removed = operator.forceRelease(name, holder.get().id());
      excuse(name, start, context.ttl());
      return removed;
    } catch (BackendUnavailableException outcomeUnknown) {
      excuse(name, start, UNBOUNDED);
      return false;
    }
  }

  private String heldName(Node victim, Random random) throws InterruptedException {
    String name = Workload.DROPPABLE_NAMES.get(random.nextInt(Workload.DROPPABLE_NAMES.size()));
    victim.worker().linger(context.ttlTimes(random.nextDouble(0.1, 1.5)), List.of(name));
    return name;
  }

  private void excuse(String name, long start, Duration fromNow) {
    context.recorder().dropped(name, start, System.nanoTime() + fromNow.toNanos());
  }
}
