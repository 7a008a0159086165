package dev.holdfast.spring;

import java.lang.reflect.Method;
import org.aopalliance.aop.Advice;
import org.springframework.aop.Pointcut;
import org.springframework.aop.PointcutAdvisor;
import org.springframework.aop.support.StaticMethodMatcherPointcut;
import org.springframework.core.Ordered;

/** Applies the {@link LockedInterceptor} to {@link Locked} methods. */
final class LockedAdvisor extends StaticMethodMatcherPointcut implements PointcutAdvisor, Ordered {
  /**
   * Inside method security (up to 600 or so), so that a refused caller takes no lock. Outside
   * transactions, so that a waiter holds no connection and reads nothing before it has the lock.
   */
  private static final int ORDER = LOWEST_PRECEDENCE - 1000;

  private final LockedMethods methods;
  private final LockedInterceptor interceptor;

  LockedAdvisor(LockedMethods methods, LockedInterceptor interceptor) {
    this.methods = methods;
    this.interceptor = interceptor;
    setClassFilter(type -> !methods.of(type).isEmpty());
  }

  @Override
  public boolean matches(Method method, Class<?> targetClass) {
    return methods.find(method, targetClass) != null;
  }

  @Override
  public Pointcut getPointcut() {
    return this;
  }

  @Override
  public Advice getAdvice() {
    return interceptor;
  }

  @Override
  public int getOrder() {
    return ORDER;
  }
}
