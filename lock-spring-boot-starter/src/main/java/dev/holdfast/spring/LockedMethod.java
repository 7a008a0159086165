package dev.holdfast.spring;

import dev.holdfast.DistributedLock;
import dev.holdfast.Lease;
import dev.holdfast.LockClient;
import dev.holdfast.spi.Durations;
import dev.holdfast.spi.Names;
import java.lang.reflect.Method;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.core.env.PropertyResolver;

/** One {@link Locked} annotation, parsed and checked. Immutable. */
final class LockedMethod {
  static final char KEY_SEPARATOR = ':';
  private static final Duration DEFAULT_WAIT = Duration.ofSeconds(10);

  private final String name;
  private final @Nullable KeyExpression key;
  private final boolean shared;
  private final boolean skipsWhenBusy;
  private final Duration maxWait;
  private final Duration minHold;
  private final @Nullable Duration maxHold;
  private final ReturnType returnType;

  /** Throws {@link IllegalArgumentException} for an attribute that is wrong. */
  LockedMethod(
      Locked locked, Method annotated, ReturnType returnType, PropertyResolver properties) {
    Names.encode(locked.name());
    this.name = locked.name();
    this.key = locked.key().isEmpty() ? null : new KeyExpression(locked.key(), annotated);
    this.shared = locked.shared();
    this.skipsWhenBusy = locked.whenBusy() == Locked.WhenBusy.SKIP;
    this.maxWait =
        duration("maxWait", locked.maxWait(), properties)
            .orElse(skipsWhenBusy ? Duration.ZERO : DEFAULT_WAIT);
    this.minHold = duration("minHold", locked.minHold(), properties).orElse(Duration.ZERO);
    this.maxHold = duration("maxHold", locked.maxHold(), properties).orElse(null);
    this.returnType = returnType;
    if (maxHold != null && (maxHold.isZero() || maxHold.compareTo(minHold) < 0)) {
      throw new IllegalArgumentException("maxHold must be above zero, and not below minHold");
    }
  }

  private static Optional<Duration> duration(
      String attribute, String text, PropertyResolver properties) {
    if (text.isEmpty()) {
      return Optional.empty();
    }
    Duration duration;
    try {
      duration = Durations.parse(properties.resolveRequiredPlaceholders(text));
    } catch (IllegalArgumentException wrong) {
      throw new IllegalArgumentException(attribute + " = \"" + text + "\": " + wrong.getMessage());
    }
    if (duration.isNegative()) {
      throw new IllegalArgumentException(attribute + " must not be negative");
    }
    return Optional.of(duration);
  }

  String lockName(@Nullable Object[] arguments) {
    return key == null ? name : name + KEY_SEPARATOR + key.evaluate(arguments);
  }

  /** Blocks for the lock. Empty means that it stayed busy and the call is to be skipped. */
  Optional<Lease> acquire(LockClient client, String lockName) throws InterruptedException {
    DistributedLock lock = shared ? client.sharedLock(lockName) : client.lock(lockName);
    lock = lock.withMinHold(minHold);
    if (maxHold != null) {
      lock = lock.withMaxHold(maxHold);
    }
    return skipsWhenBusy ? lock.tryAcquire(maxWait) : Optional.of(lock.acquire(maxWait));
  }

  boolean shared() {
    return shared;
  }

  boolean skipsWhenBusy() {
    return skipsWhenBusy;
  }

  Duration maxWait() {
    return maxWait;
  }

  ReturnType returnType() {
    return returnType;
  }
}
