package dev.holdfast.tck.history;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.holdfast.tck.Relay;
import java.time.Duration;
import java.util.Locale;
import java.util.Random;

/** What can befall one client, or its link to the store. */
enum ClientFault {
  PAUSE,
  KILL,
  PARTITION,
  PARTITION_MID_REQUEST,
  LOST_REQUESTS,
  LOST_REPLIES,
  LATE_REQUESTS,
  LATE_REPLIES,
  DELAY,
  RESET,
  REFUSED_CONNECTIONS,
  SILENT_CONNECTION;

  String label() {
    return name().toLowerCase(Locale.ROOT).replace('_', ' ');
  }

  /** Blocks until the fault is healed. */
  void inject(RunContext context, Node node, Random random) throws InterruptedException {
    boolean pastTheTtl = this == PAUSE || this == PARTITION || random.nextBoolean();
    Duration length =
        context.ttlTimes(pastTheTtl ? random.nextDouble(1.1, 1.6) : random.nextDouble(0.02, 0.9));
    // Holds last milliseconds, so by chance a fault would mostly meet waiters and releases.
    if (this == PAUSE || this == PARTITION || random.nextBoolean()) {
      node.worker().linger(length.plus(context.ttlTimes(0.2)), Workload.NAMES);
    }
    Relay relay = node.relay();
    switch (this) {
      case PAUSE -> node.worker().pause();
      case KILL -> node.killAndRestart();
      case PARTITION -> relay.partition();
      case PARTITION_MID_REQUEST -> relay.partitionAfter(1 + random.nextInt(5));
      case LOST_REQUESTS -> relay.dropRequests();
      case LOST_REPLIES -> relay.dropReplies();
      case LATE_REQUESTS -> relay.holdRequests();
      case LATE_REPLIES -> relay.holdReplies();
      case DELAY -> relay.delay(upToAThird(context, random), upToAThird(context, random));
      case RESET -> relay.reset();
      case REFUSED_CONNECTIONS -> relay.refuse();
      case SILENT_CONNECTION ->
          relay.silence(random.nextInt(64) % Math.max(1, relay.connections()));
    }
    if (this != KILL && this != RESET) {
      NANOSECONDS.sleep(length.toNanos());
    }
    if (this == PAUSE) {
      node.worker().resume();
    }
    relay.heal();
  }

  private static Duration upToAThird(RunContext context, Random random) {
    return context.ttlTimes(random.nextDouble() / 3);
  }
}
