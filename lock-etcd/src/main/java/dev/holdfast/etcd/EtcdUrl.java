package dev.holdfast.etcd;

import com.google.common.net.HostAndPort;
import dev.holdfast.LockConfigurationException;
import dev.holdfast.spi.BackendUrl;
import io.grpc.ChannelCredentials;
import io.grpc.InsecureChannelCredentials;
import io.grpc.TlsChannelCredentials;
import java.io.File;
import java.io.IOException;
import java.util.List;
import java.util.Optional;

/** What an {@code etcd://} URL says about reaching the cluster. Not a record: it has a password. */
final class EtcdUrl {
  private static final int DEFAULT_PORT = 2379;

  final List<String> members;
  final ChannelCredentials security;
  final Optional<String> user;
  final String password;

  private EtcdUrl(BackendUrl url) {
    members =
        url.endpoints(DEFAULT_PORT).stream()
            .map(host -> HostAndPort.fromParts(host.getHostString(), host.getPort()).toString())
            .toList();
    security = security(url);
    user = url.user();
    password = url.password().orElse("");
  }

  static EtcdUrl of(BackendUrl url) {
    if (!url.path().isEmpty()) {
      throw new LockConfigurationException(
          "An etcd URL has no path; set the prefix of its keys with ?namespace=");
    }
    if (url.user().isPresent() != url.password().isPresent()) {
      throw new LockConfigurationException("etcd needs both a user and a password, or neither");
    }
    return new EtcdUrl(url);
  }

  private static ChannelCredentials security(BackendUrl url) {
    Optional<String> ca = url.option("ca");
    if (!url.booleanOption("tls", false)) {
      if (ca.isPresent()) {
        throw new LockConfigurationException("The option ca needs tls=true");
      }
      return InsecureChannelCredentials.create();
    }
    if (ca.isEmpty()) {
      return TlsChannelCredentials.create();
    }
    try {
      return TlsChannelCredentials.newBuilder().trustManager(new File(ca.get())).build();
    } catch (IOException unreadable) {
      throw new LockConfigurationException("Cannot read the ca file " + ca.get(), unreadable);
    }
  }
}
