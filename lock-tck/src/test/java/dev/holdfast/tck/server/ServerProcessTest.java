package dev.holdfast.tck.server;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.io.InputStream;
import java.net.SocketTimeoutException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.util.List;
import org.junit.jupiter.api.Test;

class ServerProcessTest {
  @Test
  void redisRestartsOnItsPortAndData() throws IOException {
    RedisServer redis = new RedisServer().arguments("--appendonly", "yes");
    try (redis) {
      redis.start();
      assertEquals("+OK\r\n+OK\r\n", redis.exchange("SET k kept\r\nQUIT\r\n"));
      redis.restart();
      assertTrue(redis.exchange("GET k\r\nQUIT\r\n").contains("kept"));
      redis.stop();
      assertFalse(redis.isRunning());
    }
    assertFalse(redis.isListening());
    assertFalse(Files.exists(redis.directory()));
  }

  @Test
  void pausedServerIsSilentUntilResumed() throws IOException {
    try (RedisServer redis = new RedisServer().fromBinary().start()) {
      redis.pause();
      assertThrows(SocketTimeoutException.class, () -> redis.exchange("QUIT\r\n"));
      redis.resume();
      assertEquals("+OK\r\n", redis.exchange("QUIT\r\n"));
    }
  }

  @Test
  void etcdRestartsOnItsPort() throws IOException {
    try (EtcdServer etcd = new EtcdServer().start()) {
      etcd.restart();
      assertTrue(etcd.exchange("GET /version HTTP/1.0\r\n\r\n").contains("etcdserver"));
    }
  }

  @Test
  void serverThatExitsIsReportedWithItsLog() {
    RedisServer redis = new RedisServer().fromBinary().arguments("--no-such-setting", "1");
    Exception failure = assertThrows(IllegalStateException.class, redis::start);
    assertTrue(failure.getMessage().contains("no-such-setting"), failure.getMessage());
    assertFalse(Files.exists(redis.directory()));
  }

  @Test
  void missingProgramIsNamed() {
    EtcdServer etcd = new EtcdServer().fromBinary("no-such-etcd");
    Exception failure = assertThrows(IllegalStateException.class, etcd::start);
    assertTrue(failure.getMessage().contains("no-such-etcd"), failure.getMessage());
  }

  @Test
  void privateCaSignsACertificateForLoopback() throws Exception {
    try (PrivateCa ca = PrivateCa.create()) {
      X509Certificate server = read(ca.serverCertificate());
      server.verify(read(ca.caCertificate()).getPublicKey());
      assertEquals(
          List.of(List.of(2, "localhost"), List.of(7, "127.0.0.1")),
          List.copyOf(server.getSubjectAlternativeNames()));
      assertTrue(Files.readString(ca.serverKey()).startsWith("-----BEGIN PRIVATE KEY"));
    }
  }

  private static X509Certificate read(Path pem) throws Exception {
    try (InputStream in = Files.newInputStream(pem)) {
      return (X509Certificate) CertificateFactory.getInstance("X.509").generateCertificate(in);
    }
  }
}
