package dev.holdfast.zookeeper;

import dev.holdfast.LockConfigurationException;
import dev.holdfast.spi.BackendUrl;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.security.GeneralSecurityException;
import java.security.cert.CertificateException;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLSocket;
import org.apache.zookeeper.ClientCnxnSocketNetty;
import org.apache.zookeeper.client.ZKClientConfig;
import org.apache.zookeeper.common.ClientX509Util;
import org.apache.zookeeper.common.X509Exception;
import org.apache.zookeeper.common.X509Util;

/** The options {@code tls} and {@code ca}. */
final class Tls {
  private final Optional<String> caFile;

  private Tls(Optional<String> caFile) {
    this.caFile = caFile;
  }

  static Optional<Tls> of(BackendUrl url) {
    Optional<String> caFile = url.option("ca");
    if (!url.booleanOption("tls", false)) {
      if (caFile.isPresent()) {
        throw new LockConfigurationException("The option ca needs tls=true");
      }
      return Optional.empty();
    }
    caFile.ifPresent(Tls::requireCertificates);
    return Optional.of(new Tls(caFile));
  }

  private static void requireCertificates(String file) {
    try {
      if (X509Util.loadTrustStore(file, "", "PEM").size() == 0) {
        throw new LockConfigurationException("The ca file " + file + " holds no PEM certificate");
      }
    } catch (IOException | GeneralSecurityException | IllegalArgumentException e) {
      throw new LockConfigurationException("Cannot read the ca file " + file + ": " + e, e);
    }
  }

  void applyTo(ZKClientConfig config) {
    config.setProperty(ZKClientConfig.SECURE_CLIENT, "true");
    config.setProperty(
        ZKClientConfig.ZOOKEEPER_CLIENT_CNXN_SOCKET, ClientCnxnSocketNetty.class.getName());
    try (X509Util names = new ClientX509Util()) {
      config.setProperty(names.getSslHostnameVerificationEnabledProperty(), "true");
      // In this mode the JDK checks the host name. Otherwise nobody does without a trust store.
      config.setProperty(names.getFipsModeProperty(), "true");
      if (caFile.isPresent()) {
        config.setProperty(names.getSslTruststoreLocationProperty(), caFile.get());
        config.setProperty(names.getSslTruststoreTypeProperty(), "PEM");
      }
    }
  }

  /**
   * The ZooKeeper client reports a refused certificate as a lost connection and tries for ever. So
   * this shakes hands itself, and throws if a server's certificate is refused and none is accepted.
   */
  void explainFailedConnect(List<InetSocketAddress> endpoints, long remainingNanos) {
    SSLContext context = sslContext();
    long millisEach = TimeUnit.NANOSECONDS.toMillis(remainingNanos) / (2L * endpoints.size());
    LockConfigurationException refusal = null;
    for (InetSocketAddress endpoint : endpoints) {
      try {
        shakeHands(context, endpoint, (int) Math.max(1, millisEach));
        return;
      } catch (IOException e) {
        if (e instanceof SSLException && e.getCause() instanceof CertificateException) {
          refusal =
              new LockConfigurationException(
                  "The TLS certificate of ZooKeeper at %s:%d is not trusted: %s"
                      .formatted(endpoint.getHostString(), endpoint.getPort(), e.getMessage()),
                  e);
        }
      }
    }
    if (refusal != null) {
      throw refusal;
    }
  }

  private SSLContext sslContext() {
    ZKClientConfig config = new ZKClientConfig();
    applyTo(config);
    try (X509Util factory = new ClientX509Util()) {
      return factory.createSSLContext(config);
    } catch (X509Exception.SSLContextException e) {
      throw new LockConfigurationException("Cannot set up TLS for ZooKeeper: " + e.getMessage(), e);
    }
  }

  private static void shakeHands(SSLContext context, InetSocketAddress endpoint, int timeoutMillis)
      throws IOException {
    String host = endpoint.getHostString();
    try (Socket plain = new Socket()) {
      plain.connect(new InetSocketAddress(host, endpoint.getPort()), timeoutMillis);
      plain.setSoTimeout(timeoutMillis);
      try (SSLSocket socket =
          (SSLSocket)
              context.getSocketFactory().createSocket(plain, host, endpoint.getPort(), true)) {
        SSLParameters parameters = socket.getSSLParameters();
        parameters.setEndpointIdentificationAlgorithm("HTTPS");
        socket.setSSLParameters(parameters);
        socket.startHandshake();
      }
    }
  }
}
