package dev.holdfast.engine;

import dev.holdfast.LossCause;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Leases on several names, which stand and fall together. */
final class MultiLease extends EngineLease {
  private final List<SingleLease> members;

  private MultiLease(Engine engine, List<SingleLease> members) {
    super(engine);
    this.members = List.copyOf(members);
  }

  /** Returns the one lease that stands for these. */
  static EngineLease of(Engine engine, List<SingleLease> members) {
    return members.size() == 1 ? members.get(0) : new MultiLease(engine, members);
  }

  /** Gives back the names that a failed acquisition has taken, and completes once they are free. */
  static CompletableFuture<?> discardAll(Engine engine, List<SingleLease> taken) {
    return new MultiLease(engine, taken).discard();
  }

  @Override
  boolean start(HoldLimits limits) {
    for (SingleLease member : members) {
      if (!member.start(limits)) {
        return false;
      }
    }
    for (SingleLease member : members) {
      member.whenEnded(
          cause -> {
            if (cause != null && end(cause)) {
              // This runs under one line's monitor, so the others are entered from the clock.
              engine.scheduler.after(0, () -> revoke(cause));
            }
          });
    }

    return true;
  }

  @Override
  public String name() {
    return members.get(0).name();
  }

  @Override
  public long token() {
    return members.get(0).token();
  }

  @Override
  public long token(String name) {
    for (SingleLease member : members) {
      if (member.name().equals(name)) {
        return member.token();
      }
    }
    throw new IllegalArgumentException("That name is not among the locks " + describe());
  }

  @Override
  public boolean isValid() {
    return members.stream().allMatch(SingleLease::isValid);
  }

  @Override
  public Duration remaining() {
    return members.stream()
        .map(SingleLease::remaining)
        .min(Comparator.naturalOrder())
        .orElseThrow();
  }

  @Override
  public void verify() {
    members.forEach(SingleLease::verify);
    throwUnlessValid();
  }

  @Override
  void release() {
    Futures.awaitUninterruptibly(releaseInBackground(true), engine.timeoutNanos);
  }

  @Override
  CompletableFuture<?> releaseInBackground(boolean keepMinHold) {
    return CompletableFuture.allOf(
        members.stream()
            .map(member -> member.releaseInBackground(keepMinHold).thenRun(() -> member.end(null)))
            .toArray(CompletableFuture<?>[]::new));
  }

  @Override
  void revoke(LossCause cause) {
    members.forEach(member -> member.revoke(cause));
  }

  @Override
  @Nullable LossCause loss() {
    return members.stream()
        .map(SingleLease::loss)
        .filter(Objects::nonNull)
        .findFirst()
        .orElse(null);
  }

  @Override
  String describe() {
    return members.get(0).describe() + " and " + (members.size() - 1) + " more";
  }
}
