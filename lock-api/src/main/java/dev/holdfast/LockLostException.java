package dev.holdfast;

/** The lease no longer holds, so work done under it may not have been exclusive. */
public final class LockLostException extends LockException {
  private static final long serialVersionUID = 1L;

  /** Makes the error. */
  public LockLostException(String message) {
    super(message);
  }
}
