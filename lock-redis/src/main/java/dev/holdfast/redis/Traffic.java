package dev.holdfast.redis;

/**
 * The kinds of request that must not wait for each other. Each has its own connection to a node.
 */
enum Traffic {
  /** What a caller is waiting for: acquiring, verifying, releasing. */
  CALLS,
  /** Releases, when calls may be held up by WAIT. */
  RELEASES,
  RENEWALS,
  /** Checks of waiters, and inspection. */
  SURVEYS,
  /** Questions about the topology. */
  DISCOVERY
}
