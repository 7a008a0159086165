package dev.holdfast.spi;

import java.util.Set;

/** Makes backends from URLs. {@link java.util.ServiceLoader} finds it. No method does I/O. */
public interface BackendProvider {
  /** Returns the URL schemes that it serves, in lower case. */
  Set<String> schemes();

  /** Returns the URL options that it takes beyond the common ones; any other is refused. */
  default Set<String> options() {
    return Set.of();
  }

  /**
   * Returns the backend for a URL with one of its schemes.
   *
   * @throws dev.holdfast.LockConfigurationException if the URL does not suit it
   */
  Backend create(BackendUrl url);
}
