package dev.holdfast.tck.history;

import dev.holdfast.ClaimInfo;

/**
 * What is known about one lease on one name. Times are nanoseconds since the run began. Each is
 * read on the side of its call that makes the hold look shorter, so a delay can hide an overlap but
 * never invent one.
 *
 * @param holder the process, the lease's number in it, and how it was acquired
 * @param limit as {@link ClaimInfo#limit()}
 * @param requestedAt read before the acquiring call
 * @param grantedAt read after it
 * @param validUntil read before the last check that said valid, or {@link #NEVER}
 * @param keptUntil until when a minimum hold must keep others out, or {@link #NEVER}
 */
record Hold(
    String holder,
    String name,
    int limit,
    long token,
    long requestedAt,
    long grantedAt,
    long validUntil,
    long keptUntil) {
  static final long NEVER = -1;

  Hold seenValidAt(long time) {
    return new Hold(holder, name, limit, token, requestedAt, grantedAt, time, keptUntil);
  }

  Hold keptUntil(long time) {
    return new Hold(holder, name, limit, token, requestedAt, grantedAt, validUntil, time);
  }

  boolean exclusive() {
    return limit == 1;
  }

  /** Loss is final, so such a lease was valid all the way from its grant to that check. */
  boolean seenValid() {
    return validUntil != NEVER;
  }

  long occupiedUntil() {
    return Math.max(validUntil, keptUntil);
  }

  @Override
  public String toString() {
    String kind =
        exclusive() ? "exclusive" : limit == ClaimInfo.SHARED ? "shared" : "one of " + limit;
    return "%s held %s (%s) with token %d: asked at %s, granted at %s, %s%s"
        .formatted(
            holder,
            name,
            kind,
            token,
            History.seconds(requestedAt),
            History.seconds(grantedAt),
            seenValid() ? "still valid at " + History.seconds(validUntil) : "never seen valid",
            keptUntil == NEVER ? "" : ", kept until " + History.seconds(keptUntil));
  }
}
