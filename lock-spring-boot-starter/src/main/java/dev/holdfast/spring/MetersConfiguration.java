package dev.holdfast.spring;

import io.micrometer.core.instrument.binder.MeterBinder;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** Offers the meters as a binder, which needs none of Boot's metrics classes: those moved in 4. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnClass(MeterBinder.class)
class MetersConfiguration {
  @Bean
  LockMeters holdfastMeters(LockedMethods methods, HoldfastProperties properties) {
    return new LockMeters(name -> methods.declares(name) || properties.meterNames().contains(name));
  }
}
