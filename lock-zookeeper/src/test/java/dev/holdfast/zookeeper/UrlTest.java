package dev.holdfast.zookeeper;

import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.holdfast.LockConfigurationException;
import dev.holdfast.spi.BackendUrl;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class UrlTest {
  @ParameterizedTest
  @CsvSource({
    "zookeeper:, names no host",
    "zookeeper://127.0.0.1/a//b, no ZooKeeper path",
    "zookeeper://127.0.0.1/a/.., no ZooKeeper path",
    "zookeeper://app@127.0.0.1, both a user and a password",
    "zookeeper://:hunter2@127.0.0.1, both a user and a password",
    "zookeeper://a%3Ab:hunter2@127.0.0.1, colon",
    "zookeeper://127.0.0.1?ca=ca.pem, needs tls=true",
    "zookeeper://127.0.0.1?tls=true&ca=missing.pem, Cannot read the ca file missing.pem",
    "zookeeper://127.0.0.1?tls=true&ca=pom.xml, ca file pom.xml",
  })
  void aWrongUrlIsRefusedWithItsCause(String url, String cause) {
    String message =
        assertThrows(
                LockConfigurationException.class,
                () -> new ZooKeeperProvider().create(BackendUrl.parse(url)))
            .getMessage();
    assertTrue(message.contains(cause), message);
    assertFalse(message.contains("hunter2"), message);
  }
}
