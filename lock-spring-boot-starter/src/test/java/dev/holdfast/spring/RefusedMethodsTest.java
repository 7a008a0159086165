package dev.holdfast.spring;

import static dev.holdfast.spring.Locked.WhenBusy.SKIP;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import jakarta.annotation.PostConstruct;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Lazy;
import org.springframework.core.Ordered;
import org.springframework.http.ResponseEntity;
import org.springframework.web.context.request.async.DeferredResult;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

class RefusedMethodsTest {
  static Stream<Arguments> mistakes() {
    return Stream.of(
        arguments(PrivateMethod.class, "PrivateMethod.work: a proxy cannot intercept a private"),
        arguments(InheritedPrivateMethod.class, "a private method"),
        arguments(StaticMethod.class, "a static method"),
        arguments(FinalMethod.class, "a final method"),
        arguments(FinalClass.class, "Cannot subclass final class"),
        arguments(InitMethod.class, "init or destroy method"),
        arguments(NamedInitMethod.class, "init or destroy method"),
        arguments(EarlyBean.class, "no proxy"),
        arguments(LazyMisspeltKey.class, "none of the parameters [id]"),
        arguments(EmptyName.class, "must not be empty"),
        arguments(NoUnit.class, "maxWait = \"30\": not a duration"),
        arguments(HoldsCrossed.class, "not below minHold"),
        arguments(SkipsAPrimitive.class, "no int to return"),
        arguments(SkipsAStageOfText.class, "no java.lang.String to return"),
        arguments(ReturnsFuture.class, "after the lock is released"),
        arguments(ReturnsMono.class, "after the lock is released"),
        arguments(ReturnsDeferredResult.class, "after the lock is released"),
        arguments(ReturnsWrappedFlux.class, "after the lock is released"));
  }

  @ParameterizedTest
  @MethodSource("mistakes")
  void startUpFailsWithTheReason(Class<?> bean, String reason) {
    new TestApp().assertRefused(reason, bean);
  }

  @Test
  void aMethodThatAnInterfaceProxyLacksIsRefused() {
    new TestApp("spring.aop.proxy-target-class=false")
        .assertRefused("none has the method", OutsideItsInterface.class);
  }

  @Test
  void aReadyMadeObjectSuchAsATestDoubleIsLeftAlone() {
    try (TestApp app = new TestApp()) {
      Plain standIn = new Plain();
      app.context.getBeanFactory().registerSingleton("standIn", standIn);
      assertSame(standIn, app.start().bean(Plain.class));
    }
  }

  static class Plain {
    @Locked(name = "a")
    public void work() {}
  }

  static class PrivateMethod {
    @Locked(name = "a")
    @SuppressWarnings("UnusedMethod")
    private void work() {}
  }

  static class InheritedPrivateMethod extends PrivateMethod {}

  static class StaticMethod {
    @Locked(name = "a")
    static void work() {}
  }

  static class FinalMethod {
    @Locked(name = "a")
    final void work() {}
  }

  static final class FinalClass extends Plain {}

  static class InitMethod {
    @PostConstruct
    @Locked(name = "a")
    void migrate() {}
  }

  static class NamedInitMethod {
    @Bean(initMethod = "work")
    Plain plain() {
      return new Plain();
    }
  }

  static class EarlyBean extends Plain implements BeanPostProcessor, Ordered {
    @Override
    public int getOrder() {
      return 0;
    }
  }

  static class OutsideItsInterface extends Plain implements Runnable {
    @Override
    public void run() {}
  }

  @Lazy
  static class LazyMisspeltKey {
    @Locked(name = "a", key = "#di")
    void work(long id) {}
  }

  static class EmptyName {
    @Locked(name = "")
    void work() {}
  }

  static class NoUnit {
    @Locked(name = "a", maxWait = "30")
    void work() {}
  }

  static class HoldsCrossed {
    @Locked(name = "a", minHold = "2s", maxHold = "1s")
    void work() {}
  }

  static class SkipsAPrimitive {
    @Locked(name = "a", whenBusy = SKIP)
    int work() {
      return 1;
    }
  }

  static class SkipsAStageOfText {
    @Locked(name = "a", whenBusy = SKIP)
    CompletionStage<String> work() {
      return new CompletableFuture<>();
    }
  }

  static class ReturnsFuture {
    @Locked(name = "a")
    Future<String> work() {
      return new CompletableFuture<>();
    }
  }

  static class ReturnsMono {
    @Locked(name = "a")
    Mono<String> work() {
      return Mono.empty();
    }
  }

  static class ReturnsDeferredResult {
    @Locked(name = "a")
    DeferredResult<String> work() {
      return new DeferredResult<>();
    }
  }

  static class ReturnsWrappedFlux {
    @Locked(name = "a")
    ResponseEntity<Flux<String>> work() {
      return ResponseEntity.ok(Flux.empty());
    }
  }
}
