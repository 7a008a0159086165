package dev.holdfast;

/** A running campaign for leadership, from {@link DistributedLock#elect}. Thread-safe. */
public interface Election extends AutoCloseable {

  /** Tells whether the task is running under a valid lease. No I/O. */
  boolean isLeader();

  /**
   * Stops campaigning, interrupts the task, and blocks until it has ended and the lock is released.
   * An interrupt of the caller cuts that wait short. Closing the client also ends the campaign.
   */
  @Override
  void close();

  /** What a leader does. */
  @FunctionalInterface
  interface Task {
    /** Leads until it returns; it must stop when interrupted. An exception is logged. */
    void lead(Lease lease) throws Exception;
  }
}
