package dev.holdfast.redis;

/** The kinds of request that must not wait for each other. Each has its own lanes to a node. */
enum Traffic {
  /**
   * What a caller is waiting for: acquiring, verifying, releasing. On a single lane each would
   * first wait out another's round trip, which halves the rate of many threads across a network.
   */
  CALLS(8),
  /** Releases, when calls may be held up by WAIT. */
  RELEASES(1),
  RENEWALS(1),
  /** Checks of waiters, and inspection. */
  SURVEYS(1),
  /** Questions about the topology. */
  DISCOVERY(1);

  final int lanes;

  Traffic(int lanes) {
    this.lanes = lanes;
  }
}
