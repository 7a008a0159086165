package dev.holdfast.spring;

import dev.holdfast.LockConfigurationException;
import java.util.Arrays;
import java.util.List;
import org.springframework.boot.context.properties.bind.BindException;
import org.springframework.boot.context.properties.bind.BindHandler;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.bind.DataObjectPropertyName;
import org.springframework.boot.context.properties.bind.UnboundConfigurationPropertiesException;
import org.springframework.boot.context.properties.bind.handler.NoUnboundElementsBindHandler;
import org.springframework.boot.context.properties.source.UnboundElementsSourceFilter;
import org.springframework.core.env.Environment;

/**
 * Refuses a misspelt {@code holdfast.*} property. Boot's {@code ignoreUnknownFields = false} would
 * print its value, which for {@code holdfast.pasword} is the password.
 */
final class UnknownProperties {
  private UnknownProperties() {}

  static void refuse(Environment environment) {
    BindHandler strict =
        new NoUnboundElementsBindHandler(BindHandler.DEFAULT, new UnboundElementsSourceFilter());
    try {
      Binder.get(environment)
          .bind(HoldfastProperties.PREFIX, Bindable.of(HoldfastProperties.class), strict);
    } catch (BindException failure) {
      if (!(failure.getCause() instanceof UnboundConfigurationPropertiesException unbound)) {
        throw failure;
      }
      List<String> unknown =
          unbound.getUnboundProperties().stream().map(each -> each.getName().toString()).toList();
      List<String> known =
          Arrays.stream(HoldfastProperties.class.getRecordComponents())
              .map(component -> DataObjectPropertyName.toDashedForm(component.getName()))
              .toList();
      throw new LockConfigurationException(
          "Unknown properties " + unknown + ". Under holdfast there are " + known);
    }
  }
}
