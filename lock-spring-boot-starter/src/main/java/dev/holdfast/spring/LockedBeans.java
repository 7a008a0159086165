package dev.holdfast.spring;

import dev.holdfast.LockClient;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.AbstractBeanDefinition;
import org.springframework.core.PriorityOrdered;
import org.springframework.util.ClassUtils;
import org.springframework.util.function.SingletonSupplier;

/**
 * Ties the beans that have {@link Locked} methods to the client: start-up fails unless their calls
 * reach the lock, and they shut down before the client does.
 */
final class LockedBeans implements BeanPostProcessor, SmartInitializingSingleton, PriorityOrdered {
  private final ConfigurableListableBeanFactory beans;
  private final LockedMethods methods;
  private final Supplier<LockClient> client;
  private final Map<String, Set<Method>> created = new ConcurrentHashMap<>();

  LockedBeans(ConfigurableListableBeanFactory beans, LockedMethods methods) {
    this.beans = beans;
    this.methods = methods;
    this.client = SingletonSupplier.of(() -> beans.getBean(LockClient.class));
  }

  /** Returns the client, which is made late because advisors exist before any ordinary bean. */
  LockClient client() {
    return client.get();
  }

  @Override
  public Object postProcessBeforeInitialization(Object bean, String beanName) {
    Set<Method> locked = methods.of(bean.getClass());
    if (!beans.containsBeanDefinition(beanName)) {
      return bean;
    }
    if (!locked.isEmpty()) {
      locked.forEach(method -> requireNoCallback(beanName, method));
      created.put(beanName, locked);
    }
    // An executor may wait in its own shutdown for tasks that hold locks.
    if (!locked.isEmpty() || bean instanceof Executor) {
      for (String clientName : beans.getBeanNamesForType(LockClient.class, true, false)) {
        beans.registerDependentBean(clientName, beanName);
      }
    }
    return bean;
  }

  @Override
  public void afterSingletonsInstantiated() {
    // Lazy and prototype beans do not exist yet, but their mistakes should show now.
    for (String beanName : beans.getBeanDefinitionNames()) {
      Class<?> type = beans.getType(beanName, false);
      if (type != null && !Advised.class.isAssignableFrom(type)) {
        methods.of(type);
      }
    }
    created.forEach(
        (beanName, locked) -> {
          Object singleton = beans.getSingleton(beanName);
          if (singleton != null) {
            locked.forEach(method -> requireAdvised(beanName, singleton, method));
          }
        });
    // Even with lazy initialization, a wrong URL is to fail the start and not the first call.
    beans.getBeansOfType(LockClient.class);
    if (methods.any()) {
      client();
    }
  }

  private void requireNoCallback(String beanName, Method method) {
    if (method.getParameterCount() == 0
        && beans.getMergedBeanDefinition(beanName) instanceof AbstractBeanDefinition definition
        && Stream.of(definition.getInitMethodNames(), definition.getDestroyMethodNames())
            .filter(Objects::nonNull)
            .flatMap(Arrays::stream)
            .anyMatch(method.getName()::equals)) {
      throw LockedMethods.refusal(method, Advisability.LIFECYCLE_CALLBACK);
    }
  }

  private static void requireAdvised(String beanName, Object bean, Method method) {
    if (!hasLockAdvice(bean)) {
      throw LockedMethods.refusal(
          method,
          "Spring gave the bean "
              + beanName
              + " no proxy. That happens to aspects, and to beans that a post-processor needs");
    }
    Class<?> targetClass = AopProxyUtils.ultimateTargetClass(bean);
    if (AopUtils.isJdkDynamicProxy(bean)
        && !method.getDeclaringClass().isInterface()
        && ClassUtils.getAllInterfacesAsSet(bean).stream()
            .flatMap(type -> Arrays.stream(type.getMethods()))
            .map(exposed -> AopUtils.getMostSpecificMethod(exposed, targetClass))
            .noneMatch(method::equals)) {
      throw LockedMethods.refusal(
          method,
          "the bean " + beanName + " is proxied by its interfaces, and none has the method");
    }
  }

  private static boolean hasLockAdvice(@Nullable Object bean) {
    return bean instanceof Advised proxy
        && (Arrays.stream(proxy.getAdvisors()).anyMatch(LockedAdvisor.class::isInstance)
            || hasLockAdvice(AopProxyUtils.getSingletonTarget(bean)));
  }

  @Override
  public int getOrder() {
    return LOWEST_PRECEDENCE;
  }
}
