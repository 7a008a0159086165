package dev.holdfast.spring;

import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import org.jspecify.annotations.Nullable;
import org.springframework.core.KotlinDetector;
import org.springframework.core.ReactiveAdapterRegistry;
import org.springframework.core.ResolvableType;

/** What a {@link Locked} method's return type says about when its work ends, and about skipping. */
record ReturnType(boolean isStage, @Nullable Object emptyValue) {
  private static final Map<Class<?>, Object> EMPTY_OPTIONALS =
      Map.of(
          Optional.class, Optional.empty(),
          OptionalInt.class, OptionalInt.empty(),
          OptionalLong.class, OptionalLong.empty(),
          OptionalDouble.class, OptionalDouble.empty());

  // By name, since most of these libraries are absent from most applications.
  private static final Set<String> ASYNC_TYPES =
      Set.of(
          "java.util.concurrent.Callable",
          "java.util.concurrent.CompletionStage",
          "java.util.concurrent.Flow$Publisher",
          "java.util.concurrent.Future",
          "io.vertx.core.Future",
          "org.reactivestreams.Publisher",
          "org.springframework.web.context.request.async.DeferredResult",
          "org.springframework.web.context.request.async.WebAsyncTask",
          "org.springframework.web.servlet.mvc.method.annotation.ResponseBodyEmitter",
          "org.springframework.web.servlet.mvc.method.annotation.StreamingResponseBody");

  /** Throws {@link IllegalArgumentException} for a type that the lock cannot cover or skip. */
  static ReturnType of(Method method, Class<?> targetClass, Locked.WhenBusy whenBusy) {
    if (KotlinDetector.isSuspendingFunction(method)) {
      throw new IllegalArgumentException("a suspending function works on after the call returns");
    }
    ResolvableType declared = ResolvableType.forMethodReturnType(method, targetClass);
    boolean isStage =
        declared.toClass() == CompletionStage.class
            || declared.toClass() == CompletableFuture.class;
    ResolvableType value = isStage ? declared.getGeneric(0) : declared;
    // One level of arguments finds the usual wrapper, as in ResponseEntity<Flux<T>>.
    if (isAsync(value) || Arrays.stream(value.getGenerics()).anyMatch(ReturnType::isAsync)) {
      throw new IllegalArgumentException(
          "the work behind "
              + declared
              + " would go on after the lock is released. Return a plain value, or a"
              + " CompletionStage or CompletableFuture of one");
    }
    Object emptyValue = EMPTY_OPTIONALS.get(value.toClass());
    boolean isVoid = value.toClass() == void.class || value.toClass() == Void.class;
    if (whenBusy == Locked.WhenBusy.SKIP && emptyValue == null && !isVoid) {
      throw new IllegalArgumentException(
          "a skipped call has no "
              + value
              + " to return. With whenBusy = SKIP, return void or an Optional");
    }
    return new ReturnType(isStage, emptyValue);
  }

  private static boolean isAsync(ResolvableType type) {
    Class<?> raw = type.toClass();
    return hasAsyncSupertype(raw)
        || ReactiveAdapterRegistry.getSharedInstance().getAdapter(raw) != null;
  }

  private static boolean hasAsyncSupertype(@Nullable Class<?> type) {
    return type != null
        && (ASYNC_TYPES.contains(type.getName())
            || hasAsyncSupertype(type.getSuperclass())
            || Arrays.stream(type.getInterfaces()).anyMatch(ReturnType::hasAsyncSupertype));
  }

  /** Returns the result of a call that did not run. */
  @Nullable Object skipped() {
    return isStage ? CompletableFuture.completedFuture(emptyValue) : emptyValue;
  }
}
