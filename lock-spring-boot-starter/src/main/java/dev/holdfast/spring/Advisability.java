package dev.holdfast.spring;

import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.beans.factory.InitializingBean;
import org.springframework.core.annotation.MergedAnnotations;

/** Refuses the methods that no proxy can intercept, which would run without their lock. */
final class Advisability {
  static final String LIFECYCLE_CALLBACK =
      "Spring calls an init or destroy method directly, not through the proxy. Move the work to"
          + " another bean's method, or use the LockClient";

  private Advisability() {}

  /** Throws {@link IllegalArgumentException} with the reason. */
  static void require(Method method, Class<?> type) {
    int modifiers = method.getModifiers();
    int barred = modifiers & (Modifier.PRIVATE | Modifier.STATIC | Modifier.FINAL);
    if (barred != 0) {
      throw new IllegalArgumentException(
          "a proxy cannot intercept a " + Modifier.toString(barred) + " method");
    }
    if (!Modifier.isPublic(modifiers)
        && !Modifier.isProtected(modifiers)
        && !method.getDeclaringClass().getPackageName().equals(type.getPackageName())) {
      throw new IllegalArgumentException(
          "a proxy cannot intercept a package-private method inherited from another package");
    }
    if (isLifecycleCallback(method, type)) {
      throw new IllegalArgumentException(LIFECYCLE_CALLBACK);
    }
  }

  private static boolean isLifecycleCallback(Method method, Class<?> type) {
    MergedAnnotations annotations = MergedAnnotations.from(method);
    String name = method.getParameterCount() == 0 ? method.getName() : "";
    return annotations.isPresent("jakarta.annotation.PostConstruct")
        || annotations.isPresent("jakarta.annotation.PreDestroy")
        || (InitializingBean.class.isAssignableFrom(type) && name.equals("afterPropertiesSet"))
        || (DisposableBean.class.isAssignableFrom(type) && name.equals("destroy"));
  }
}
