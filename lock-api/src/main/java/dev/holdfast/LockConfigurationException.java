package dev.holdfast;

import org.jspecify.annotations.Nullable;

/** The URL, a setting, the credentials or the permissions are wrong. Trying again will not help. */
public final class LockConfigurationException extends LockException {
  private static final long serialVersionUID = 1L;

  /** Makes an error with no cause. */
  public LockConfigurationException(String message) {
    super(message);
  }

  /** Makes an error that keeps its cause. */
  public LockConfigurationException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }
}
