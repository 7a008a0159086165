package dev.holdfast.spi;

/**
 * News about a client's claims. It only speeds things up: the engine also checks on a timer.
 *
 * <p>The methods are quick, do no I/O, never call the store and run no user code, so any thread may
 * call them, even before {@link ClaimStore#place} has returned. Repeated news and unknown ids are
 * ignored.
 */
public interface ClaimEvents {
  /** The claim holds the lock, until the deadline that it had while queued. */
  void granted(String claimId, long grantNumber);

  /** The claim may be grantable, so the engine should {@linkplain ClaimStore#check check} it. */
  void changed(String claimId);

  /** The claim is no longer in the store. */
  void gone(String claimId);
}
