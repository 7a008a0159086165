package dev.holdfast;

import org.jspecify.annotations.Nullable;

/** The root of Holdfast's errors. No message holds a password. */
public class LockException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  /** Makes an error with no cause. */
  public LockException(String message) {
    super(message);
  }

  /** Makes an error that keeps its cause. */
  public LockException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }
}
