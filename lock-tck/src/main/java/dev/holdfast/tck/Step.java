package dev.holdfast.tck;

import java.util.concurrent.Future;

/** A point in an operation that may take several requests, at which a fault strikes. */
enum Step {
  FIRST_REQUEST(1),
  SECOND_REQUEST(2),
  THIRD_REQUEST(3);

  final int number;

  Step(int number) {
    this.number = number;
  }

  /** Blocks until the fault has struck, or the operation has ended before it could. */
  static void awaitFault(Relay relay, Future<?> operation) {
    Await.until("the fault strikes", () -> relay.withheld() > 0 || operation.isDone());
  }
}
