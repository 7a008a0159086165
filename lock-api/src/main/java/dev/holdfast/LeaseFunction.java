package dev.holdfast;

import org.jspecify.annotations.Nullable;

/**
 * Work that {@link DistributedLock#call} runs under a lock.
 *
 * @param <T> its result
 * @param <E> the checked exception that it may throw
 */
@FunctionalInterface
public interface LeaseFunction<T extends @Nullable Object, E extends Exception> {
  /** Does the work. It should stop when interrupted, since that means the lease is lost. */
  T apply(Lease lease) throws E, InterruptedException;
}
