package dev.holdfast.spring;

import java.util.Locale;
import java.util.Set;
import org.springframework.boot.actuate.endpoint.SanitizingFunction;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** Hides the URL and password from the env and configprops endpoints, even if they show values. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnClass(SanitizingFunction.class)
class SecretMasking {
  private static final Set<String> SECRETS = Set.of("holdfast.url", "holdfast.password");

  @Bean
  SanitizingFunction holdfastSanitizingFunction() {
    return data ->
        SECRETS.contains(data.getKey().toLowerCase(Locale.ROOT).replace('_', '.'))
            ? data.withSanitizedValue()
            : data;
  }
}
