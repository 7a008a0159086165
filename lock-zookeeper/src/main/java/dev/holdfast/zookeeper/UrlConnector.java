package dev.holdfast.zookeeper;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.holdfast.LockConfigurationException;
import dev.holdfast.spi.BackendUrl;
import dev.holdfast.spi.StoreContext;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Optional;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.retry.RetryNTimes;
import org.apache.zookeeper.Watcher;
import org.apache.zookeeper.ZooDefs;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.client.ZKClientConfig;
import org.apache.zookeeper.common.PathUtils;
import org.apache.zookeeper.data.ACL;

/** The checked settings of a URL, from which each lock client gets a Curator client of its own. */
final class UrlConnector {
  private static final int DEFAULT_PORT = 2181;

  /** A reply above the client's limit costs the connection, and no server enforces that limit. */
  private static final int MAX_REPLY_BYTES = 64 << 20;

  private final List<InetSocketAddress> endpoints;
  private final String chroot;
  private final Optional<String> digest;
  private final Optional<Tls> tls;

  UrlConnector(BackendUrl url) {
    endpoints = url.endpoints(DEFAULT_PORT);
    chroot = chroot(url);
    digest = digest(url);
    tls = Tls.of(url);
  }

  private static String chroot(BackendUrl url) {
    if (url.path().isEmpty()) {
      return "";
    }
    try {
      PathUtils.validatePath("/" + url.path());
      return "/" + url.path();
    } catch (IllegalArgumentException quotesThePath) {
      throw new LockConfigurationException(
          "The path of the lock URL is no ZooKeeper path: it has an empty part, a part that is . or"
              + " .., or a character that ZooKeeper forbids");
    }
  }

  private static Optional<String> digest(BackendUrl url) {
    if (url.user().isPresent() != url.password().isPresent()) {
      throw new LockConfigurationException(
          "ZooKeeper needs both a user and a password, or neither");
    }
    if (url.user().filter(user -> user.contains(":")).isPresent()) {
      throw new LockConfigurationException("A ZooKeeper user name cannot hold a colon");
    }
    return url.user().map(user -> user + ":" + url.password().orElseThrow());
  }

  Driver open(StoreContext context) {
    int ttlMillis = (int) context.ttl().toMillis();
    int timeoutMillis = (int) context.timeout().toMillis();
    CuratorFramework curator =
        CuratorFrameworkFactory.builder()
            // The chroot is a prefix of our paths instead, so that it can be created if missing.
            .connectString(endpoints.stream().map(UrlConnector::show).collect(joining(",")))
            .sessionTimeoutMs(ttlMillis)
            .connectionTimeoutMs(Math.min(ttlMillis, timeoutMillis))
            .waitForShutdownTimeoutMs(timeoutMillis)
            .retryPolicy(new RetryNTimes(0, 0))
            // The addresses that the servers know each other by may be out of the client's reach.
            .ensembleTracker(false)
            .threadFactory(task -> context.newThread("curator", task))
            // Curator never stops the executor that it would make for this.
            .runSafeService(Runnable::run)
            .zookeeperFactory((hosts, ttl, watcher, readOnly) -> connect(hosts, watcher, context))
            .build();
    curator.start();
    return new OwnedDriver(curator);
  }

  private ZooKeeper connect(String hosts, Watcher watcher, StoreContext context)
      throws IOException {
    ZKClientConfig config = new ZKClientConfig();
    config.setProperty(ZKClientConfig.JUTE_MAXBUFFER, String.valueOf(MAX_REPLY_BYTES));
    // This bounds the one blocking request, which closes the session.
    config.setProperty(
        ZKClientConfig.ZOOKEEPER_REQUEST_TIMEOUT, String.valueOf(context.timeout().toMillis()));
    tls.ifPresent(settings -> settings.applyTo(config));
    ZooKeeper handle = new SteeredHandle(hosts, watcher, new Dialer(endpoints, context), config);
    digest.ifPresent(secret -> handle.addAuthInfo("digest", secret.getBytes(UTF_8)));
    return handle;
  }

  private static String show(InetSocketAddress endpoint) {
    String host = endpoint.getHostString();
    return (host.contains(":") ? "[" + host + "]" : host) + ":" + endpoint.getPort();
  }

  private final class OwnedDriver implements Driver {
    private final CuratorFramework curator;

    OwnedDriver(CuratorFramework curator) {
      this.curator = curator;
    }

    @Override
    public CuratorFramework curator() {
      return curator;
    }

    @Override
    public String basePath() {
      return chroot;
    }

    @Override
    public List<ACL> acl(String path) {
      return digest.isPresent() ? ZooDefs.Ids.CREATOR_ALL_ACL : ZooDefs.Ids.OPEN_ACL_UNSAFE;
    }

    @Override
    public boolean isBorrowed() {
      return false;
    }

    @Override
    public void explainFailedConnect(long remainingNanos) {
      tls.ifPresent(settings -> settings.explainFailedConnect(endpoints, remainingNanos));
    }

    @Override
    public void close() {
      curator.close();
    }
  }
}
