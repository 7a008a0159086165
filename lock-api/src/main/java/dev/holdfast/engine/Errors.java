package dev.holdfast.engine;

import dev.holdfast.BackendUnavailableException;
import dev.holdfast.LockConfigurationException;
import dev.holdfast.LockLostException;
import dev.holdfast.LockTimeoutException;
import dev.holdfast.LossCause;

/** The engine's error messages. */
final class Errors {
  private Errors() {}

  static IllegalStateException clientClosed() {
    return new IllegalStateException("The lock client is closed");
  }

  static LockTimeoutException stillTaken(Object lock) {
    return new LockTimeoutException("The wait for lock " + lock + " ended while another had it");
  }

  static BackendUnavailableException tooSlow(Object lock) {
    return new BackendUnavailableException(
        "The lock store did not answer in time about lock " + lock);
  }

  static LockLostException lost(Object lock, LossCause cause) {
    String reason =
        switch (cause) {
          case EXPIRED -> "it was not renewed in time, or its owner thread ended";
          case REMOVED -> "the store no longer has its claim";
          case MAX_HOLD -> "its maximum hold has passed";
          case CLIENT_CLOSED -> "its client was closed";
        };
    return new LockLostException("Lock " + lock + " was lost (" + cause + "): " + reason);
  }

  /** One failure may reach many waiters. Each gets its own copy, with its own stack. */
  static RuntimeException forThisThread(RuntimeException shared) {
    String message = String.valueOf(shared.getMessage());
    if (shared instanceof BackendUnavailableException) {
      return new BackendUnavailableException(message, shared);
    }
    if (shared instanceof LockConfigurationException) {
      return new LockConfigurationException(message, shared);
    }
    return new IllegalStateException(message, shared);
  }
}
