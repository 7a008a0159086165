package dev.holdfast.redis;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * The queued claims whose grant the replicas have yet to acknowledge. A check and a renewal may
 * learn of one grant at once, one with the acknowledgement and one without. Only one of them may
 * act, or a claim that the caller already holds would be taken back.
 */
final class UnconfirmedGrants {
  private enum State {
    OPEN,
    UNDONE
  }

  private final Map<String, State> claims = new ConcurrentHashMap<>();

  void add(String claimId) {
    claims.put(claimId, State.OPEN);
  }

  /** Returns whether the grant may be reported. If so, it is never undone. */
  boolean confirm(String claimId) {
    return claims.remove(claimId, State.OPEN) || !claims.containsKey(claimId);
  }

  /** Returns whether the grant may be taken back. If so, it is never reported. */
  boolean undo(String claimId) {
    return claims.replace(claimId, State.OPEN, State.UNDONE);
  }

  void forget(String claimId) {
    claims.remove(claimId);
  }
}
