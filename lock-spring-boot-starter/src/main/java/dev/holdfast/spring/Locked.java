package dev.holdfast.spring;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Runs a bean's method under a distributed lock. The caller's thread blocks until it has the lock,
 * and the method finds its lease in {@link CurrentLease}. Calls that nest on one thread re-enter.
 *
 * <p>The lock is held until the method has returned, the caller's transaction has completed, and a
 * returned {@link java.util.concurrent.CompletionStage} has completed. A transaction that covers
 * locked work commits only after the store has confirmed the lease.
 *
 * <p>A call fails as {@link dev.holdfast.DistributedLock#acquire(java.time.Duration)} does, and
 * with {@link dev.holdfast.LockLostException} if the lease was lost. A method that returns a stage
 * reports these through the stage.
 *
 * <p>As with {@code @Transactional}, a call from the same object bypasses the proxy and takes no
 * lock. Durations need a unit, as in {@code 500ms}, and may be {@code ${placeholders}}.
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.METHOD, ElementType.ANNOTATION_TYPE})
public @interface Locked {

  /** The lock's name, taken literally. It also tags the meters. */
  String name();

  /**
   * A SpEL expression over the arguments, such as {@code #order.id} or {@code #p0}, which makes the
   * lock's name {@code name:key}. It must give non-empty text, a whole number, a UUID or an enum;
   * anything else, null included, is an {@link IllegalArgumentException}.
   */
  String key() default "";

  /** How long to wait for the lock. Default: 10 s, or no wait with {@link WhenBusy#SKIP}. */
  String maxWait() default "";

  /** What happens when the wait ends and another still has the lock. An outage always throws. */
  WhenBusy whenBusy() default WhenBusy.THROW;

  /** Whether calls share the lock with each other, and exclude only exclusive holders. */
  boolean shared() default false;

  /** See {@link dev.holdfast.DistributedLock#withMinHold}. Default: none. */
  String minHold() default "";

  /** See {@link dev.holdfast.DistributedLock#withMaxHold}. Default: none. */
  String maxHold() default "";

  /** The answer to a lock that stays busy. The method does not run in either case. */
  enum WhenBusy {
    /** Throw {@link dev.holdfast.LockTimeoutException}. */
    THROW,
    /** Return empty. The method must return void, an {@code Optional}, or a stage of either. */
    SKIP
  }
}
