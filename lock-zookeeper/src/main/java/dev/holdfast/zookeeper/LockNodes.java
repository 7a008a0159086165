package dev.holdfast.zookeeper;

import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * The lock nodes that a session uses or has just used. Confined to the session's series.
 *
 * <p>It deletes them once idle. They are containers, but a server reaps only 10,000 a minute, and a
 * client can use up names much faster.
 */
final class LockNodes {
  private static final int MAX_IDLE = 1024;

  private static final class Usage {
    int claims;
    boolean contended;
  }

  private final Wire wire;
  private final Layout layout;
  private final Map<String, Usage> used = new HashMap<>();
  private final Map<String, Usage> idle = new LinkedHashMap<>();

  LockNodes(Wire wire, Layout layout) {
    this.wire = wire;
    this.layout = layout;
  }

  /** Counts a new claim, and tells whether its lock node is likely to exist. */
  boolean enter(String path) {
    Usage known = used.containsKey(path) ? used.get(path) : idle.remove(path);
    Usage usage = known != null ? known : new Usage();
    usage.claims++;
    used.put(path, usage);
    return known != null;
  }

  void leave(String path) {
    Usage usage = used.get(path);
    if (usage != null && --usage.claims == 0) {
      used.remove(path);
      idle.put(path, usage);
      if (idle.size() > MAX_IDLE) {
        String eldest = idle.keySet().iterator().next();
        idle.remove(eldest);
        deleteIfEmpty(eldest);
      }
    }
  }

  /** Tells whether the session's last claim on this lock met another. */
  boolean wasContended(String path) {
    Usage usage = used.get(path);
    return usage != null && usage.contended;
  }

  void setContended(String path, boolean contended) {
    Usage usage = used.get(path);
    if (usage != null) {
      usage.contended = contended;
    }
  }

  void deleteIdle() {
    idle.keySet().forEach(this::deleteIfEmpty);
    idle.clear();
  }

  private void deleteIfEmpty(String path) {
    if (layout.ownsLockNodes()) {
      // The server refuses if the node has claims, and reaps it later if the request is lost.
      wire.delete(path, reply -> {});
    }
  }
}
