package dev.holdfast.examples.tickets;

import java.util.BitSet;

/**
 * The shared stock, in the role of a database. It lives in the office's process and each call is
 * atomic, so a seller that dies at any point has sold a whole ticket or none. Nothing here makes a
 * read and the write after it atomic: that is the lock's job.
 */
final class Stock {
  private final BitSet seatsSold = new BitSet();
  private int left;
  private int sold;
  private long newestToken;

  Stock(int tickets) {
    left = tickets;
  }

  /**
   * Returns how many tickets are left. A read counts for fencing too, or a former holder's late
   * write could land between the new holder's read and its write.
   */
  synchronized int read(long token) {
    newestToken = Math.max(newestToken, token);
    return left;
  }

  /** Records a sale that leaves this many tickets, unless a newer token has been seen. */
  synchronized boolean write(long token, int newLeft) {
    if (token < newestToken) {
      return false;
    }
    newestToken = token;
    left = newLeft;
    seatsSold.set(newLeft);
    sold++;
    return true;
  }

  synchronized int sold() {
    return sold;
  }

  /** Returns how many different seats the sold tickets are for. */
  synchronized int seatsSold() {
    return seatsSold.cardinality();
  }
}
