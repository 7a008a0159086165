package dev.holdfast.spi;

import dev.holdfast.ClaimInfo;
import java.time.Instant;
import java.util.Optional;

/** A {@link ClaimInfo} for stores to return. Its name is {@linkplain Names#decode decoded}. */
public record StoredClaim(
    String name,
    String id,
    boolean held,
    int limit,
    String owner,
    Optional<Instant> since,
    boolean expires)
    implements ClaimInfo {}
