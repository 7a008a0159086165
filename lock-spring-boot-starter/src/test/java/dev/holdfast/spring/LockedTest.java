package dev.holdfast.spring;

import static dev.holdfast.spring.Locked.WhenBusy.SKIP;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assertions.fail;

import dev.holdfast.Lease;
import dev.holdfast.LockException;
import dev.holdfast.LockLostException;
import dev.holdfast.LockTimeoutException;
import dev.holdfast.tck.Await;
import java.io.IOException;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.aopalliance.intercept.MethodInterceptor;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.aop.framework.ProxyFactory;

class LockedTest {
  private static final Executable MUST_NOT_RUN = () -> fail("The method ran without its lock");

  @AutoClose private final TestApp app = new TestApp("short.wait=20ms").start(Service.class);
  private final Service service = app.bean(Service.class);

  @Retention(RetentionPolicy.RUNTIME)
  @Locked(name = "a")
  @interface LockedOnA {}

  static class Service {
    @Locked(name = "a")
    void exclusive(Executable body) throws Throwable {
      body.execute();
    }

    @LockedOnA
    void composed(Executable body) throws Throwable {
      body.execute();
    }

    @Locked(name = "b")
    void other(Executable body) throws Throwable {
      body.execute();
    }

    @Locked(name = "a", shared = true)
    void shared(Executable body) throws Throwable {
      body.execute();
    }

    @Locked(name = "a", maxWait = "${short.wait}")
    void impatient(Executable body) throws Throwable {
      body.execute();
    }

    @Locked(name = "a", whenBusy = SKIP)
    void skipping(Executable body) throws Throwable {
      body.execute();
    }

    @Locked(name = "a", whenBusy = SKIP)
    Optional<String> optional() {
      return Optional.of("ran");
    }

    @Locked(name = "a", whenBusy = SKIP)
    OptionalLong optionalLong() {
      return OptionalLong.of(1);
    }

    @Locked(name = "a", minHold = "1h")
    void lingering() {}

    @Locked(name = "a", maxHold = "500ms")
    void bounded(Executable body) throws Throwable {
      body.execute();
    }

    @Locked(name = "a")
    long token() {
      return CurrentLease.get("a").token();
    }

    long tokenBySelfCall() {
      return token();
    }
  }

  @Test
  void holdsTheLockExactlyWhileTheMethodRuns() throws Throwable {
    service.exclusive(() -> assertFalse(app.isFree("a")));
    service.composed(() -> assertFalse(app.isFree("a")));
    assertTrue(app.isFree("a"));
    assertFalse(ThreadHolds.anyHeld());
  }

  @Test
  void waitsForTheHolder() throws Exception {
    Lease holder = app.occupy("a");
    CompletableFuture<Long> call = CompletableFuture.supplyAsync(service::token);
    Await.until("the call queues", () -> app.rival.inspect("a").size() == 2);
    assertFalse(call.isDone());
    holder.close();
    assertTrue(call.get() > holder.token());
  }

  @Test
  void throwsWithoutRunningWhenTheWaitEnds() {
    app.occupy("a");
    assertThrows(LockTimeoutException.class, () -> service.impatient(MUST_NOT_RUN));
  }

  @Test
  void skipsWithAnEmptyResultOnlyWhenBusy() throws Throwable {
    assertEquals(Optional.of("ran"), service.optional());
    app.occupy("a");
    service.skipping(MUST_NOT_RUN);
    assertEquals(Optional.empty(), service.optional());
    assertEquals(OptionalLong.empty(), service.optionalLong());
  }

  @Test
  void skippingDoesNotHideATimeoutFromInsideTheMethod() {
    Executable timeOut =
        () -> {
          throw new LockTimeoutException("another lock");
        };
    assertThrows(LockTimeoutException.class, () -> service.skipping(timeOut));
  }

  @Test
  void anInterruptedWaitIsThrownIfDeclaredAndElseKeepsTheFlag() {
    app.occupy("a");
    Thread.currentThread().interrupt();
    assertThrows(InterruptedException.class, () -> service.exclusive(MUST_NOT_RUN));
    Thread.currentThread().interrupt();
    LockException failure = assertThrows(LockException.class, service::token);
    assertTrue(Thread.interrupted());
    assertInstanceOf(InterruptedException.class, failure.getCause());
  }

  @Test
  void reentersOnOneThreadAndKeepsTheLockAfterTheInnerCall() throws Throwable {
    service.exclusive(
        () -> {
          assertEquals(CurrentLease.get().token(), service.token());
          assertFalse(app.isFree("a"));
          assertEquals(Optional.empty(), CompletableFuture.supplyAsync(service::optional).get());
        });
    assertTrue(app.isFree("a"));
  }

  @Test
  void sharedCallsAdmitReadersAndExcludeWriters() throws Throwable {
    service.shared(
        () -> {
          app.rival.sharedLock("a").tryAcquire().orElseThrow().close();
          assertFalse(app.isFree("a"));
        });
  }

  @Test
  void aWriterMayReadButAReaderMayNotUpgrade() throws Throwable {
    service.exclusive(
        () -> service.shared(() -> assertTrue(app.rival.sharedLock("a").tryAcquire().isEmpty())));
    service.shared(
        () -> assertThrows(IllegalStateException.class, () -> service.exclusive(MUST_NOT_RUN)));
    assertTrue(app.isFree("a"));
  }

  @Test
  void theMinimumHoldOutlastsTheCall() {
    service.lingering();
    assertEquals(Optional.empty(), service.optional());
  }

  @Test
  void theMaximumHoldFreesTheLockAndFailsTheCall() {
    assertThrows(
        LockLostException.class,
        () -> service.bounded(() -> Await.until("the lock is free", () -> app.isFree("a"))));
  }

  @Test
  void aLostLockCannotBeReenteredAndDoesNotStickToTheThread() {
    Executable loseAndReenter =
        () -> {
          app.takeAway("a");
          assertThrows(LockLostException.class, CurrentLease.get()::verify);
          assertThrows(LockLostException.class, () -> service.exclusive(MUST_NOT_RUN));
        };
    assertThrows(LockLostException.class, () -> service.exclusive(loseAndReenter));
    assertEquals(Optional.of("ran"), service.optional());
  }

  @Test
  void theMethodsExceptionWinsOverALoss() {
    Executable loseAndThrow =
        () -> {
          app.takeAway("a");
          assertThrows(LockLostException.class, CurrentLease.get()::verify);
          throw new IOException();
        };
    IOException failure = assertThrows(IOException.class, () -> service.exclusive(loseAndThrow));
    assertInstanceOf(LockLostException.class, failure.getSuppressed()[0]);
  }

  @Test
  void theCurrentLeaseIsTheInnermostOrTheNamedOne() throws Throwable {
    service.exclusive(
        () -> {
          service.other(
              () -> {
                assertEquals("b", CurrentLease.get().name());
                assertEquals("a", CurrentLease.get("a").name());
              });
          assertEquals("a", CurrentLease.get().name());
        });
    assertThrows(IllegalStateException.class, CurrentLease::get);
  }

  @Test
  void askingForTheLeaseExposesASelfCall() throws Throwable {
    assertThrows(IllegalStateException.class, service::tokenBySelfCall);
    service.other(() -> assertThrows(IllegalStateException.class, service::tokenBySelfCall));
  }

  interface Store<T> {
    @Locked(name = "item", key = "#id")
    String save(T id);
  }

  static class NumberStore implements Store<Long>, Function<Long, String> {
    @Override
    public String save(Long renamed) {
      return CurrentLease.get().name();
    }

    @Override
    @Locked(name = "applied", key = "#id")
    public String apply(Long id) {
      return CurrentLease.get().name();
    }
  }

  @Test
  @SuppressWarnings("unchecked")
  void coversABeanThatIsItselfAnInterfaceProxyAsRepositoriesAre() {
    MethodInterceptor implementation = call -> CurrentLease.get().name();
    try (TestApp repositories = new TestApp()) {
      repositories.context.registerBean(
          Store.class, () -> ProxyFactory.getProxy(Store.class, implementation));
      assertEquals("item:7", repositories.start().bean(Store.class).save(7L));
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"spring.aop.proxy-target-class=true", "spring.aop.auto=false"})
  @SuppressWarnings("unchecked")
  void coversGenericInterfacesUnderBothKindsOfProxy(String proxies) {
    try (TestApp generic = new TestApp(proxies).start(NumberStore.class)) {
      assertEquals("item:7", generic.bean(Store.class).save(7L));
      assertEquals("applied:7", generic.bean(Function.class).apply(7L));
    }
  }
}
