package dev.holdfast.spring;

import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.holdfast.Lease;
import dev.holdfast.LockClient;
import dev.holdfast.LockConfigurationException;
import java.util.Optional;
import java.util.UUID;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.boot.test.util.TestPropertyValues;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;

/** An application with the starter, and a rival client on its store. */
final class TestApp implements AutoCloseable {
  final String url = "memory:" + UUID.randomUUID();
  final AnnotationConfigApplicationContext context = new AnnotationConfigApplicationContext();
  final LockClient rival = LockClient.connect(url);

  TestApp(String... properties) {
    set("holdfast.url=" + url).set(properties);
  }

  TestApp set(String... properties) {
    TestPropertyValues.of(properties).applyTo(context);
    return this;
  }

  TestApp start(Class<?>... beans) {
    for (Class<?> bean : beans) {
      context.register(bean);
    }
    context.register(AopAutoConfiguration.class, HoldfastAutoConfiguration.class);
    context.refresh();
    return this;
  }

  /** Asserts that the start fails for a reason with this text, and returns the whole failure. */
  RuntimeException assertRefused(String reason, Class<?>... beans) {
    try (TestApp app = this) {
      RuntimeException failure = assertThrows(RuntimeException.class, () -> app.start(beans));
      Throwable cause = failure;
      while (!(cause instanceof LockConfigurationException) && cause.getCause() != null) {
        cause = cause.getCause();
      }
      assertTrue(cause.toString().contains(reason), cause.toString());
      return failure;
    }
  }

  <T> T bean(Class<T> type) {
    return context.getBean(type);
  }

  boolean isFree(String name) {
    Optional<Lease> lease = rival.lock(name).tryAcquire();
    lease.ifPresent(Lease::close);
    return lease.isPresent();
  }

  Lease occupy(String name) {
    return rival.lock(name).tryAcquire().orElseThrow();
  }

  /** Makes the store drop the holder's claim, as a failover or an operator can. */
  void takeAway(String name) {
    assertTrue(rival.forceRelease(name, rival.inspect(name).get(0).id()));
  }

  @Override
  public void close() {
    context.close();
    rival.close();
  }
}
