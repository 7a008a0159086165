package dev.holdfast.zookeeper;

import java.io.IOException;
import org.apache.zookeeper.Watcher;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.client.ZKClientConfig;

/** A ZooKeeper handle whose connections a {@link Dialer} steers. A borrowed handle is not one. */
@SuppressWarnings("try") // ZooKeeper.close() declares InterruptedException.
final class SteeredHandle extends ZooKeeper {
  private final String hosts;
  private final Dialer dialer;

  SteeredHandle(String hosts, Watcher watcher, Dialer dialer, ZKClientConfig config)
      throws IOException {
    super(hosts, dialer.askedTtlMillis(), watcher, false, dialer, config);
    this.hosts = hosts;
    this.dialer = dialer;
    dialer.readGrantedTtlFrom(this::getSessionTimeout);
  }

  Dialer dialer() {
    return dialer;
  }

  /** Drops the connection and keeps the session. The client notices with its next request. */
  void hangUp() {
    try {
      updateServerList(hosts);
    } catch (IOException alreadyBroken) {
      // Then it is being replaced anyway.
    }
  }
}
