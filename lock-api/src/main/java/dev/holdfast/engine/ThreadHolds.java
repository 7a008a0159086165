package dev.holdfast.engine;

import dev.holdfast.LossCause;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Which thread owns which name through a {@link LockView}, and how many times. */
final class ThreadHolds {
  private static final Logger LOG = LoggerFactory.getLogger(ThreadHolds.class);

  private record Owner(Thread thread, String key) {}

  /** Only the owner thread changes it. */
  static final class Hold {
    final NamedLock lock;
    volatile EngineLease lease;
    long count = 1;

    private Hold(NamedLock lock, EngineLease lease) {
      this.lock = lock;
      this.lease = lease;
    }
  }

  private final Map<Owner, Hold> holds = new ConcurrentHashMap<>();

  /** Returns the current thread's hold on any of these names, of whatever kind. */
  @Nullable Hold find(List<LockKey> members) {
    for (LockKey member : members) {
      Hold hold = holds.get(currentOwner(member));
      if (hold != null) {
        return hold;
      }
    }
    return null;
  }

  void add(NamedLock lock, EngineLease lease) {
    Hold hold = new Hold(lock, lease);
    lock.members().forEach(member -> holds.put(currentOwner(member), hold));
  }

  void remove(Hold hold) {
    hold.lock.members().forEach(member -> holds.remove(currentOwner(member)));
  }

  void releaseThoseOfDeadThreads() {
    holds.forEach(
        (owner, hold) -> {
          if (!owner.thread().isAlive() && holds.remove(owner, hold)) {
            hold.lease.revoke(LossCause.EXPIRED);
            hold.lease.engine.scheduler.callback(
                () ->
                    LOG.warn(
                        "Thread {} ended without unlocking '{}', so the lock was given up",
                        owner.thread().getName(),
                        owner.key()));
          }
        });
  }

  private static Owner currentOwner(LockKey member) {
    return new Owner(Thread.currentThread(), member.key());
  }
}
