package dev.holdfast.config;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.holdfast.Lease;
import dev.holdfast.LockClient;
import dev.holdfast.LockConfigurationException;
import dev.holdfast.memory.MemoryProvider;
import dev.holdfast.spi.Backend;
import dev.holdfast.spi.BackendUrl;
import dev.holdfast.spi.ClaimStore;
import dev.holdfast.spi.StoreContext;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ConfigurationTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "memory:?tll=1s | Unknown option tll for memory. Known options: namespace, ttl, turn,",
        "memory:?ttl=30 | ttl is not a duration; write a number and its unit",
        "memory:?ttl=0 | ttl must be from 200ms to 1d",
        "memory:?ttl=1ns | ttl must be from 200ms to 1d",
        "memory:?ttl=PT-1S | ttl must be from 200ms to 1d",
        "memory:?ttl=PT2562047788015215H | ttl must be from 200ms to 1d",
        "memory:?turn=2m | turn must be from 0 to 1m",
        "memory:?timeout=0 | timeout must be from 10ms to 10m",
        "memory:?tokenOffset=-1 | tokenOffset must be a whole number",
        "memory:?namespace=a/b | namespace takes",
        "memory:?namespace=.. | namespace takes",
        "memory://host | has no host",
        "mongo://h | No backend serves the scheme mongo. Installed: memory",
        "memory:?namespace=${STAGE} | unresolved placeholder",
        "https://h:2379 | For etcd write etcd://host:2379",
        "spring:redis | Only the Spring starter",
        "valkeys://h | Add the dependency dev.holdfast:lock-redis",
        "rediss-sentinel://h#m | Add the dependency dev.holdfast:lock-redis",
        "postgres://h/db | Add the dependency dev.holdfast:lock-postgresql",
        "jdbc:postgresql://h/db?user=a@b | Add the dependency dev.holdfast:lock-postgresql",
        "etcd://h | Add the dependency dev.holdfast:lock-etcd"
      })
  void aWrongSettingIsNamed(String url, String cause) {
    assertRefused(cause, () -> LockClient.connect(url));
  }

  @ParameterizedTest
  @CsvSource({"0, , false", "60, , true", "60, 0, false", "0, 60, true"})
  void theTurnIsTheBackendsUnlessItIsSet(long backendSeconds, Long setSeconds, boolean handsOff)
      throws Exception {
    Backend memory = new MemoryProvider().create(BackendUrl.parse("memory:"));
    LockClient.Builder builder =
        LockClient.builder()
            .backend(
                new Backend() {
                  @Override
                  public ClaimStore open(StoreContext context) {
                    return memory.open(context);
                  }

                  @Override
                  public Duration defaultTurn() {
                    return Duration.ofSeconds(backendSeconds);
                  }
                });
    if (setSeconds != null) {
      builder.turn(Duration.ofSeconds(setSeconds));
    }
    try (LockClient locks = builder.connect()) {
      Lease first = locks.lock("a").acquire();
      CompletableFuture<Lease> next = locks.lock("a").acquireAsync(Duration.ofMinutes(1));
      first.close();
      // Only a hand-off gives the very next token.
      assertEquals(handsOff, next.get().token() == first.token() + 1);
    }
  }

  @Test
  void theBuilderOverridesTheUrlWhoseOptionsIgnoreCase() throws InterruptedException {
    try (LockClient locks =
            LockClient.builder()
                .url(" MEMORY:?TTL=5s & TOKENOFFSET=1000 & clientname=night%20job\r\n")
                .ttl(Duration.ofDays(1))
                .password("SECRET")
                .connect();
        Lease lease = locks.lock("a").acquire()) {
      assertEquals(Duration.ofDays(1), locks.status().ttl());
      assertEquals(1256, lease.token());
      String owner = locks.inspect("a").get(0).owner();
      assertTrue(owner.endsWith(":" + ProcessHandle.current().pid() + ":night%20job"), owner);
      assertFalse(locks.toString().contains("SECRET"));
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "memory:locks-$STAGE | The path of the lock URL looks like a variable",
        "memory:undefined | The path of the lock URL looks like a variable",
        "memory:?clientName=${POD} | clientName looks like a variable",
        "memory://:${SECRET}@ | The password looks like a variable",
        "memory:?ttl= | ttl is empty, so it has its default, 30s",
        "memory:?namespace= | The namespace is empty"
      })
  void aDoubtfulSettingWorksAndIsWarnedOf(String url, String warning) {
    try (LockClient locks = LockClient.connect(url)) {
      String warnings = locks.status().warnings().toString();
      assertTrue(warnings.contains(warning), warnings);
      assertFalse(warnings.contains("SECRET"), warnings);
      assertTrue(locks.lock("a").tryAcquire().isPresent());
    }
  }

  @Test
  void aPlaceholderApartFromTheUrlIsRefusedToo() {
    String cause = "unresolved placeholder";
    assertRefused(cause, () -> LockClient.builder().url("memory:").user("${USER}").build());
    assertRefused(cause, () -> LockClient.builder().url("memory:").namespace("${NS}").build());
  }

  @Test
  void aTokenThatWouldOverflowIsAnError() {
    try (LockClient locks = LockClient.connect("memory:?tokenOffset=" + (Long.MAX_VALUE - 300))) {
      assertRefused("tokens overflow", () -> locks.lock("a").acquire());
    }
  }

  @Test
  void onlyANamedMemoryStoreIsShared() {
    try (LockClient first = LockClient.connect("memory:");
        LockClient second = LockClient.connect("memory:");
        LockClient firstNamed = LockClient.connect("memory:shared");
        LockClient secondNamed = LockClient.connect("memory:shared")) {
      assertTrue(first.lock("a").tryAcquire().isPresent());
      assertTrue(second.lock("a").tryAcquire().isPresent());
      assertTrue(firstNamed.lock("a").tryAcquire().isPresent());
      assertFalse(secondNamed.lock("a").tryAcquire().isPresent());
    }
  }

  @Test
  void aBackendObjectTakesThePlaceOfAUrl() {
    Backend backend = new MemoryProvider().create(BackendUrl.parse("memory:"));
    try (LockClient first = LockClient.builder().backend(backend).connect();
        LockClient second = LockClient.builder().backend(backend).build()) {
      assertTrue(first.lock("a").tryAcquire().isPresent());
      assertFalse(second.lock("a").tryAcquire().isPresent());
    }
    assertRefused("no URL", () -> LockClient.builder().backend(backend).url("memory:").build());
  }

  @Test
  void theEmptyNamespaceRefusesWhatCouldTouchOthersData() {
    try (LockClient locks = LockClient.connect("memory:?namespace=")) {
      assertThrows(IllegalArgumentException.class, () -> locks.lock("a/b"));
      assertThrows(UnsupportedOperationException.class, () -> locks.list("", 10));
      assertThrows(UnsupportedOperationException.class, () -> locks.forceRelease("a", "id"));
    }
  }

  static void assertRefused(String cause, Executable call) {
    String message = assertThrows(LockConfigurationException.class, call).getMessage();
    assertTrue(message.contains(cause), message);
  }
}
