package dev.holdfast.memory;

import dev.holdfast.LockConfigurationException;
import dev.holdfast.spi.Backend;
import dev.holdfast.spi.BackendProvider;
import dev.holdfast.spi.BackendUrl;
import dev.holdfast.spi.Capability;
import dev.holdfast.spi.ClaimStore;
import dev.holdfast.spi.StoreContext;
import java.util.EnumSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Serves {@code memory:}, private to one client, and {@code memory:name}, shared within the JVM.
 */
public final class MemoryProvider implements BackendProvider {
  private static final Map<String, MemoryQueues> SHARED = new ConcurrentHashMap<>();

  private record MemoryBackend(MemoryQueues queues) implements Backend {
    @Override
    public ClaimStore open(StoreContext context) {
      return new MemoryStore(queues, context);
    }

    @Override
    public Set<Capability> capabilities() {
      return EnumSet.of(Capability.SHARING, Capability.FAIRNESS, Capability.INSPECTION);
    }
  }

  @Override
  public Set<String> schemes() {
    return Set.of("memory");
  }

  @Override
  public Backend create(BackendUrl url) {
    if (!url.toString().equals("memory:" + url.path())) {
      throw new LockConfigurationException(
          "A memory URL has no host: write memory: or memory:name");
    }
    return new MemoryBackend(
        url.path().isEmpty()
            ? new MemoryQueues()
            : SHARED.computeIfAbsent(url.path(), name -> new MemoryQueues()));
  }
}
