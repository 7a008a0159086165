package dev.holdfast.redis;

import dev.holdfast.BackendUnavailableException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.CommandArguments;

/**
 * Lets many threads share one connection, with no thread of its own.
 *
 * <p>A caller that finds the lane idle leads: it sends its commands and reads the replies itself.
 * Those who arrive meanwhile queue up, and the first of them then leads them all as one pipeline.
 * So a lone caller pays no thread hop, a crowd shares its system calls, and nobody waits for a
 * batch to fill.
 */
final class Lane {
  private final Link link;
  private final ArrayDeque<Exchange> queue = new ArrayDeque<>();
  private volatile boolean led;
  private volatile long ledSince;

  Lane(Link link) {
    this.link = link;
  }

  boolean isIdle() {
    return !led;
  }

  /** Returns the {@link System#nanoTime()} at which its latest batch began. */
  long ledSince() {
    return ledSince;
  }

  /** Makes one attempt, which ends by the deadline. */
  Outcome send(List<CommandArguments> commands, int replicas, boolean avoidsRepeat, long deadline) {
    Exchange mine = new Exchange(commands, replicas, avoidsRepeat, deadline);
    synchronized (queue) {
      queue.add(mine);
      mine.leads = !led;
      led = true;
    }
    boolean interrupted = Thread.interrupted();
    try {
      while (true) {
        Outcome outcome = mine.outcome;
        long left = deadline - System.nanoTime();
        if (outcome != null) {
          return outcome;
        } else if (left <= 0) {
          return giveUp(mine);
        } else if (mine.leads) {
          lead(deadline);
        } else {
          LockSupport.parkNanos(this, left);
          interrupted |= Thread.interrupted();
        }
      }
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  private Outcome giveUp(Exchange mine) {
    boolean unsent;
    synchronized (queue) {
      unsent = queue.remove(mine);
    }
    if (mine.leads) {
      passLead();
    }
    return Outcome.failed(link.timedOut(), !unsent, false);
  }

  private void lead(long deadline) {
    long now = System.nanoTime();
    ledSince = now;
    List<Exchange> batch = new ArrayList<>();
    // The batch ends at the leader's deadline, so a leader that is short of time goes alone.
    long latest = deadline + Math.max(0, deadline - now);
    synchronized (queue) {
      while (!queue.isEmpty() && queue.element().deadline - latest <= 0) {
        batch.add(queue.remove());
      }
    }
    Outcome whole = null;
    try {
      whole = transmit(batch, deadline);
    } finally {
      passLead();
      if (whole == null) {
        whole =
            Outcome.failed(
                new BackendUnavailableException("The sending thread failed"), true, false);
      }
      int offset = 0;
      for (Exchange exchange : batch) {
        exchange.outcome = whole.slice(offset, exchange.commands.size());
        offset += exchange.commands.size();
        if (exchange.thread != Thread.currentThread()) {
          LockSupport.unpark(exchange.thread);
        }
      }
    }
  }

  private Outcome transmit(List<Exchange> batch, long deadline) {
    List<CommandArguments> commands = new ArrayList<>();
    int replicas = 0;
    boolean avoidsRepeat = false;
    for (Exchange exchange : batch) {
      commands.addAll(exchange.commands);
      avoidsRepeat |= exchange.avoidsRepeat;
      replicas = Math.max(replicas, exchange.replicas);
    }
    return link.transmit(commands, replicas, avoidsRepeat, deadline);
  }

  private void passLead() {
    Exchange next;
    synchronized (queue) {
      next = queue.peek();
      led = next != null;
      if (next == null) {
        return;
      }
      next.leads = true;
    }
    LockSupport.unpark(next.thread);
  }

  void close() {
    link.close();
  }

  private static final class Exchange {
    final Thread thread = Thread.currentThread();
    final List<CommandArguments> commands;
    final int replicas;
    final boolean avoidsRepeat;
    final long deadline;
    volatile boolean leads;
    volatile @Nullable Outcome outcome;

    Exchange(List<CommandArguments> commands, int replicas, boolean avoidsRepeat, long deadline) {
      this.avoidsRepeat = avoidsRepeat;
      this.deadline = deadline;
      this.commands = commands;
      this.replicas = replicas;
    }
  }
}
