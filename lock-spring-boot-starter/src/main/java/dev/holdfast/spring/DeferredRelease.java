package dev.holdfast.spring;

import dev.holdfast.Lease;
import dev.holdfast.LockLostException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** Keeps a lock until the transaction around its call has completed. */
final class DeferredRelease implements TransactionSynchronization {
  private static final Logger LOG = LoggerFactory.getLogger(DeferredRelease.class);

  private final ThreadHolds.Entry entry;
  private boolean inCurrentTransaction = true;

  private DeferredRelease(ThreadHolds.Entry entry) {
    this.entry = entry;
  }

  static boolean inTransaction() {
    return TransactionSynchronizationManager.isActualTransactionActive()
        && TransactionSynchronizationManager.isSynchronizationActive();
  }

  /** Gives the current transaction a use of the lock: one, however often it calls. */
  static void register(ThreadHolds.Entry entry) {
    DeferredRelease latest = entry.deferredRelease;
    if ((latest == null || !latest.inCurrentTransaction) && entry.retain()) {
      entry.deferredRelease = new DeferredRelease(entry);
      TransactionSynchronizationManager.registerSynchronization(entry.deferredRelease);
    }
  }

  Lease lease() {
    return entry.hold.lease();
  }

  @Override
  public void suspend() {
    inCurrentTransaction = false;
  }

  @Override
  public void resume() {
    inCurrentTransaction = true;
  }

  @Override
  public void beforeCommit(boolean readOnly) {
    if (!CommitGuard.guardsCurrentTransaction()) {
      lease().verify();
    }
  }

  @Override
  public void beforeCompletion() {
    inCurrentTransaction = false;
  }

  @Override
  public void afterCompletion(int status) {
    try {
      entry.release();
    } catch (LockLostException loss) {
      // Spring lets nothing be thrown from here, and after a rollback the loss did no harm.
      if (status != STATUS_ROLLED_BACK) {
        LOG.error("A lock was lost between its last check and the end of the commit", loss);
      }
    }
  }
}
