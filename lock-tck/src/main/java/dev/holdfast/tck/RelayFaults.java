package dev.holdfast.tck;

import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;

/** The faults in force on a relay, which decide the fate of each read. Thread-safe. */
final class RelayFaults {
  enum Flow {
    PASS,
    HOLD,
    DROP
  }

  /**
   * What becomes of one read.
   *
   * @param due the earliest {@link System#nanoTime()} of its delivery
   * @param healing opens at the next healing, which frees it
   */
  record Fate(Flow flow, long due, CountDownLatch healing) {
    boolean mustWait() {
      return flow == Flow.HOLD || (flow == Flow.PASS && due - System.nanoTime() > 0);
    }

    /** Not on a monitor, whose timed wait rounds up to whole milliseconds. */
    void awaitDelivery() throws InterruptedException {
      long limit = flow == Flow.HOLD ? Long.MAX_VALUE : due - System.nanoTime();
      boolean unused = healing.await(limit, TimeUnit.NANOSECONDS);
    }

    boolean isHealed() {
      return healing.getCount() == 0;
    }
  }

  private Flow requestFlow = Flow.PASS;
  private Flow replyFlow = Flow.PASS;
  private Duration requestDelay = Duration.ZERO;
  private Duration replyDelay = Duration.ZERO;
  private int requestsUntilChange;
  private Flow laterRequestFlow = Flow.PASS;
  private Flow laterReplyFlow = Flow.PASS;
  private CountDownLatch healing = new CountDownLatch(1);
  private long requests;
  private long withheld;

  synchronized void set(Flow forRequests, Flow forReplies) {
    requestFlow = forRequests;
    replyFlow = forReplies;
  }

  synchronized void delay(Duration forRequests, Duration forReplies) {
    requestDelay = forRequests;
    replyDelay = forReplies;
  }

  synchronized void setAfter(int count, Flow forRequests, Flow forReplies) {
    if (count < 0) {
      throw new IllegalArgumentException("The number of requests must not be negative: " + count);
    }
    requestsUntilChange = count;
    laterRequestFlow = forRequests;
    laterReplyFlow = forReplies;
    if (count == 0) {
      set(forRequests, forReplies);
    }
  }

  synchronized void clear() {
    set(Flow.PASS, Flow.PASS);
    delay(Duration.ZERO, Duration.ZERO);
    requestsUntilChange = 0;
    healing.countDown();
    healing = new CountDownLatch(1);
  }

  synchronized Fate decide(boolean request, boolean hasBytes) {
    Flow flow = request ? requestFlow : replyFlow;
    if (hasBytes && flow != Flow.PASS) {
      withheld++;
    }
    if (hasBytes && request) {
      requests++;
      if (requestsUntilChange > 0 && --requestsUntilChange == 0) {
        set(laterRequestFlow, laterReplyFlow);
      }
    }
    Duration delay = request ? requestDelay : replyDelay;
    return new Fate(flow, System.nanoTime() + delay.toNanos(), healing);
  }

  synchronized long requests() {
    return requests;
  }

  synchronized long withheld() {
    return withheld;
  }
}
