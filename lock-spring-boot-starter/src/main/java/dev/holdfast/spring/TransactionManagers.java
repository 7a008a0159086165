package dev.holdfast.spring;

import static org.springframework.transaction.TransactionDefinition.PROPAGATION_NOT_SUPPORTED;
import static org.springframework.transaction.TransactionDefinition.PROPAGATION_REQUIRES_NEW;

import java.lang.reflect.Method;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.aopalliance.intercept.MethodInvocation;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.aop.Advisor;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.framework.Advised;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.core.PriorityOrdered;
import org.springframework.transaction.ConfigurableTransactionManager;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.interceptor.TransactionAttribute;
import org.springframework.transaction.interceptor.TransactionAttributeSource;
import org.springframework.transaction.interceptor.TransactionInterceptor;

/** Puts a {@link CommitGuard} on each of the application's transaction managers. */
final class TransactionManagers implements BeanPostProcessor, PriorityOrdered {
  private static final Logger LOG = LoggerFactory.getLogger(TransactionManagers.class);

  private final Set<String> beanNames = ConcurrentHashMap.newKeySet();

  @Override
  public Object postProcessAfterInitialization(Object bean, String beanName) {
    if (bean instanceof PlatformTransactionManager) {
      beanNames.add(beanName);
      if (bean instanceof ConfigurableTransactionManager manager) {
        manager.addListener(new CommitGuard());
      } else {
        LOG.warn(
            "The transaction manager {} takes no listeners. In a transaction that it begins inside"
                + " a @Locked method, call CurrentLease.get().verify() before the commit",
            beanName);
      }
    }
    return bean;
  }

  /**
   * Tells whether the call certainly does no work in the transaction that is open around the lock,
   * because its {@code @Transactional} suspends it. With a second manager it might suspend
   * another's, and if the transaction advice runs first, the open transaction is the call's own.
   */
  boolean suspendsOpenTransaction(MethodInvocation call, Class<?> targetClass) {
    if (beanNames.size() != 1
        || !(call instanceof ProxyMethodInvocation proxied)
        || !(proxied.getProxy() instanceof Advised proxy)) {
      return false;
    }
    boolean insideLock = false;
    for (Advisor advisor : proxy.getAdvisors()) {
      if (advisor instanceof LockedAdvisor) {
        insideLock = true;
      } else if (advisor.getAdvice() instanceof TransactionInterceptor transactions) {
        return insideLock && suspends(transactions, call.getMethod(), targetClass);
      }
    }
    return false;
  }

  private static boolean suspends(TransactionInterceptor advice, Method method, Class<?> type) {
    TransactionAttributeSource source = advice.getTransactionAttributeSource();
    TransactionAttribute attribute =
        source == null ? null : source.getTransactionAttribute(method, type);
    return attribute != null
        && (attribute.getPropagationBehavior() == PROPAGATION_REQUIRES_NEW
            || attribute.getPropagationBehavior() == PROPAGATION_NOT_SUPPORTED);
  }

  @Override
  public int getOrder() {
    return LOWEST_PRECEDENCE;
  }
}
