package dev.holdfast.spi;

import java.util.function.ToIntFunction;

/**
 * One entry in a name's first-in, first-out queue.
 *
 * @param key the lock's name, {@linkplain Names#encode encoded}
 * @param id unique for all time: the {@linkplain StoreContext#clientId() client's id}, a hyphen and
 *     a decimal number
 * @param limit 1 for exclusive, the permits for a semaphore, {@link dev.holdfast.ClaimInfo#SHARED}
 *     for shared
 */
public record Claim(String key, String id, int limit) {

  /**
   * Applies the rule behind every kind of lock: a claim is granted when the number of claims ahead
   * of it is below its own limit and below the limit of each of those.
   *
   * @return how many claims at the front of the queue are granted
   */
  public static <T> int countGranted(Iterable<T> queue, ToIntFunction<? super T> limitOf) {
    int granted = 0;
    int smallestLimit = Integer.MAX_VALUE;
    for (T claim : queue) {
      smallestLimit = Math.min(smallestLimit, limitOf.applyAsInt(claim));
      if (granted >= smallestLimit) {
        break;
      }
      granted++;
    }
    return granted;
  }
}
