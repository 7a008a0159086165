package dev.holdfast.redis;

import dev.holdfast.spi.Backend;
import dev.holdfast.spi.BackendProvider;
import dev.holdfast.spi.BackendUrl;
import java.util.Set;

/** Serves the Redis URLs. It is public for {@link java.util.ServiceLoader} only. */
public final class RedisProvider implements BackendProvider {
  /** Called by {@link java.util.ServiceLoader}. */
  public RedisProvider() {}

  @Override
  public Set<String> schemes() {
    return Set.of("redis", "rediss", RedisUrl.SENTINEL, RedisUrl.CLUSTER);
  }

  @Override
  public Set<String> options() {
    return Set.of("replicas", "tls", "ca", "addressMap", "sentinelUser", "sentinelPassword");
  }

  @Override
  public Backend create(BackendUrl url) {
    return new RedisUrl(url).backend();
  }
}
