package dev.holdfast.engine;

import dev.holdfast.LockListener;
import java.time.Duration;
import java.util.List;

/** A client's validated settings. */
public record Settings(
    String namespace,
    Duration ttl,
    Duration turn,
    Duration timeout,
    long tokenOffset,
    String owner,
    List<LockListener> listeners) {}
