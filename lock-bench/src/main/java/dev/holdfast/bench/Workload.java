package dev.holdfast.bench;

import java.util.Locale;

/** Who takes which lock, in a loop with no pause. */
enum Workload {
  SOLO(1, 1),
  /** Each thread has a name of its own; in the others all share one. */
  SPREAD(1, 32),
  DUEL(8, 1),
  HOT(4, 8),
  /** As hot, with a Redis GET and SET inside the lock. */
  TICKETS(4, 8);

  final int clients;
  final int threadsPerClient;

  Workload(int clients, int threadsPerClient) {
    this.clients = clients;
    this.threadsPerClient = threadsPerClient;
  }

  String label() {
    return name().toLowerCase(Locale.ROOT);
  }
}
