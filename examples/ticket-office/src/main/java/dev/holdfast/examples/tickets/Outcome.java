package dev.holdfast.examples.tickets;

import java.time.Duration;

/** What a finished sale did. */
record Outcome(int sold, int seatsSold, int sellersKilled, Duration time) {
  /** Returns how many tickets were for a seat that had been sold already. */
  int duplicates() {
    return sold - seatsSold;
  }

  boolean soldEachSeatOnce() {
    return sold == Sale.TICKETS && duplicates() == 0;
  }
}
