package dev.holdfast.spring;

import dev.holdfast.BackendUnavailableException;
import dev.holdfast.LockConfigurationException;
import dev.holdfast.LockException;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.diagnostics.AbstractFailureAnalyzer;
import org.springframework.boot.diagnostics.FailureAnalysis;

/** Reports a failed start as its cause, instead of a chain of bean creation errors. */
final class StartupFailureAnalyzer extends AbstractFailureAnalyzer<LockException> {
  @Override
  protected @Nullable FailureAnalysis analyze(Throwable failure, LockException cause) {
    if (cause instanceof BackendUnavailableException) {
      return new FailureAnalysis(
          "Holdfast: " + cause.getMessage(),
          "Check holdfast.url and the store. To start during an outage, set"
              + " holdfast.connect-on-startup=false.",
          cause);
    }
    return cause instanceof LockConfigurationException
        ? new FailureAnalysis("Holdfast: " + cause.getMessage(), null, cause)
        : null;
  }
}
