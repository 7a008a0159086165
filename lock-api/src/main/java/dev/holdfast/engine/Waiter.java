package dev.holdfast.engine;

import org.jspecify.annotations.Nullable;

/** One acquisition's place in a line. The line settles it once, under its monitor. */
abstract class Waiter {
  private @Nullable SingleLease lease;
  private @Nullable RuntimeException failure;
  private volatile boolean settled;

  /** The store said that the lock is taken after the wait had ended, so this is no outage. */
  boolean sawContention;

  /** Hints that at the line's present pace, a hand-off will come sooner than is worth sleeping. */
  void expectHandOff() {}

  /** Tells the caller that it is settled. It must not block or run user code. */
  abstract void wake();

  final void grant(SingleLease granted) {
    lease = granted;
    settled = true;
  }

  /** Settles and wakes it with an error, or with null for "the lock is taken". */
  final void refuse(@Nullable RuntimeException error) {
    if (!settled) {
      failure = error;
      settled = true;
      wake();
    }
  }

  final boolean isSettled() {
    return settled;
  }

  final @Nullable SingleLease grantedLease() {
    return settled ? lease : null;
  }

  /** Returns the lease, or null if the lock is taken, or throws the error. */
  final @Nullable SingleLease outcome() {
    if (failure != null) {
      throw Errors.forThisThread(failure);
    }
    return lease;
  }
}
