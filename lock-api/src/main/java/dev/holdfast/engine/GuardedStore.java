package dev.holdfast.engine;

import dev.holdfast.BackendUnavailableException;
import dev.holdfast.LockConfigurationException;
import dev.holdfast.LockException;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.ClaimState;
import dev.holdfast.spi.ClaimStore;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The one way to the store. Whatever a backend throws comes out as a {@link LockException}, and a
 * pending interrupt is set aside, since it would abort a request in most drivers.
 */
final class GuardedStore {
  private static final Logger LOG = LoggerFactory.getLogger(GuardedStore.class);

  private final ClaimStore store;
  private volatile boolean failing;
  private volatile boolean closed;

  GuardedStore(ClaimStore store) {
    this.store = store;
  }

  ClaimState place(Claim claim, boolean queue) {
    ClaimState state = known(call(target -> target.place(claim, queue)));
    if (state.status() != ClaimState.Status.ABSENT && state.deadline().isEmpty()) {
      throw new LockConfigurationException(
          store.getClass().getName() + " placed a claim but gave no deadline");
    }
    return state;
  }

  ClaimState verify(Claim claim) {
    return known(call(target -> target.verify(claim)));
  }

  List<ClaimState> renew(List<Claim> claims) {
    return oneEach(claims, call(target -> target.renew(claims)));
  }

  List<ClaimState> check(List<Claim> claims) {
    return oneEach(claims, call(target -> target.check(claims)));
  }

  boolean remove(Claim claim) {
    return call(target -> target.remove(claim));
  }

  Optional<Duration> grantedTtl() {
    return store.grantedTtl();
  }

  Duration pollInterval() {
    return store.pollInterval();
  }

  <T> T call(Function<ClaimStore, T> request) {
    if (closed) {
      throw new BackendUnavailableException("The lock client has closed its store");
    }
    boolean interrupted = Thread.interrupted();
    try {
      T answer = request.apply(store);
      if (failing) {
        failing = false;
        LOG.info("The lock store answers again");
      }
      return answer;
    } catch (RuntimeException | Error thrown) {
      LockException failure = translate(thrown);
      if (!failing && !closed) {
        failing = true;
        LOG.warn("A request to the lock store failed: {}", failure.getMessage());
      }
      throw failure;
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  void close() {
    closed = true;
    boolean interrupted = Thread.interrupted();
    try {
      store.close();
    } catch (RuntimeException failure) {
      LOG.warn("The lock store did not close cleanly", failure);
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  private static LockException translate(Throwable thrown) {
    if (thrown instanceof BackendUnavailableException
        || thrown instanceof LockConfigurationException) {
      return (LockException) thrown;
    }
    if (thrown instanceof LinkageError) {
      return new LockConfigurationException(
          "The backend does not fit the driver on the class path: " + thrown, thrown);
    }
    return new BackendUnavailableException("The backend failed: " + thrown, thrown);
  }

  static BackendUnavailableException noAnswer() {
    return new BackendUnavailableException("The lock store gave no answer about the claim");
  }

  private static ClaimState known(ClaimState state) {
    if (state.status() == ClaimState.Status.UNKNOWN) {
      throw noAnswer();
    }
    return state;
  }

  private List<ClaimState> oneEach(List<Claim> claims, List<ClaimState> states) {
    if (states.size() != claims.size()) {
      throw new LockConfigurationException(
          "%s gave %d answers for %d claims"
              .formatted(store.getClass().getName(), states.size(), claims.size()));
    }
    return states;
  }
}
