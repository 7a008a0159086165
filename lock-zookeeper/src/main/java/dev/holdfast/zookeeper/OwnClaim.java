package dev.holdfast.zookeeper;

import dev.holdfast.spi.Claim;
import dev.holdfast.spi.ClaimEvents;
import dev.holdfast.spi.ClaimState;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** One of this client's claims, tied to one session. It changes only in that session's series. */
final class OwnClaim {
  private final Claim claim;
  private final Session session;
  private final String lockPath;
  private final ClaimEvents events;
  private volatile Wire.@Nullable Created node;
  private volatile ClaimState state = ClaimState.unknown();
  private volatile boolean announced;
  private volatile boolean deleteWasLost;
  private final CompletableFuture<Reply<Void>> removal = new CompletableFuture<>();
  private final CompletableFuture<Reply<Integer>> placement = new CompletableFuture<>();
  private boolean abandoned;

  OwnClaim(Claim claim, Session session, String lockPath, ClaimEvents events) {
    this.claim = claim;
    this.session = session;
    this.lockPath = lockPath;
    this.events = events;
  }

  Claim claim() {
    return claim;
  }

  Session session() {
    return session;
  }

  String lockPath() {
    return lockPath;
  }

  String pathPrefix() {
    return lockPath + "/" + QueueNode.prefixOf(claim);
  }

  /** Tells whether the server has confirmed the claim's node. */
  boolean isStored() {
    return node != null;
  }

  String nodeName() {
    return storedNode().name();
  }

  String path() {
    return lockPath + "/" + nodeName();
  }

  private Wire.Created storedNode() {
    Wire.Created stored = node;
    if (stored == null) {
      throw new IllegalStateException("Claim " + claim.id() + " has no node yet");
    }
    return stored;
  }

  ClaimState state() {
    return session.wire().isAlive() ? state : ClaimState.absent();
  }

  /** Returns the answer to placing the claim; later changes are pushed to the engine. */
  ClaimState announce() {
    announced = true;
    return state();
  }

  boolean isAbandoned() {
    return abandoned;
  }

  void abandon() {
    abandoned = true;
  }

  /** Returns the outcome of placing the claim, which may come after its caller has given up. */
  CompletableFuture<Reply<Integer>> placement() {
    return placement;
  }

  /** Returns the outcome of the claim's one removal, which any number of callers may wait for. */
  CompletableFuture<Reply<Void>> removal() {
    return removal;
  }

  /** Tells whether a request to delete the node may have worked without an answer. */
  boolean deleteWasLost() {
    return deleteWasLost;
  }

  void noteLostDelete() {
    deleteWasLost = true;
  }

  void stored(Wire.Created created) {
    node = created;
    state = ClaimState.waiting();
  }

  void grant() {
    if (state.status() == ClaimState.Status.WAITING) {
      state = ClaimState.granted(storedNode().zxid());
      if (announced) {
        events.granted(claim.id(), state.grantNumber());
      }
    }
  }

  void gone() {
    state = ClaimState.absent();
    if (announced) {
      events.gone(claim.id());
    }
  }

  void askForCheck() {
    events.changed(claim.id());
  }
}
