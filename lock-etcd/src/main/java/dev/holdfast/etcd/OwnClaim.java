package dev.holdfast.etcd;

import com.google.protobuf.ByteString;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.ClaimState;
import io.etcd.jetcd.api.RangeResponse;

/** What this client knows of one of its claims, from before it is sent until it is removed. */
final class OwnClaim {
  final Claim claim;
  final OwnClaims.Slot slot;
  final ByteString key;
  final long leaseId;

  /** The key's create revision, which is its place in the queue and its grant number. */
  volatile long revision;

  private volatile ClaimState.Status status = ClaimState.Status.WAITING;

  OwnClaim(Claim claim, OwnClaims.Slot slot, ByteString key, long leaseId) {
    this.slot = slot;
    this.claim = claim;
    this.key = key;
    this.leaseId = leaseId;
  }

  /** Marks a waiting claim as granted. One that is known to be gone stays so, and gives false. */
  synchronized boolean grant() {
    if (isWaiting()) {
      status = ClaimState.Status.GRANTED;
      return true;
    }
    return false;
  }

  synchronized void markGone() {
    status = ClaimState.Status.ABSENT;
  }

  boolean isWaiting() {
    return status == ClaimState.Status.WAITING;
  }

  /** Tells whether a read of its key found the claim as it was placed. */
  boolean isIn(RangeResponse read) {
    return read.getKvsCount() == 1
        && read.getKvs(0).getCreateRevision() == revision
        && read.getKvs(0).getLease() == leaseId;
  }

  ClaimState state() {
    return switch (status) {
      case GRANTED -> ClaimState.granted(revision);
      case WAITING -> ClaimState.waiting();
      default -> ClaimState.absent();
    };
  }
}
