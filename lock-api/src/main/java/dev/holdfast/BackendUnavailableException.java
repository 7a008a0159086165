package dev.holdfast;

import org.jspecify.annotations.Nullable;

/** The store did not answer, or cannot serve for now. Trying again later may work. */
public final class BackendUnavailableException extends LockException {
  private static final long serialVersionUID = 1L;

  /** Makes an error with no cause. */
  public BackendUnavailableException(String message) {
    super(message);
  }

  /** Makes an error that keeps its cause. */
  public BackendUnavailableException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }
}
