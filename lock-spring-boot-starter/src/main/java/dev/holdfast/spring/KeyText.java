package dev.holdfast.spring;

import java.math.BigInteger;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.springframework.core.convert.TypeDescriptor;
import org.springframework.expression.spel.support.StandardTypeConverter;

/**
 * Turns a key into text that is the same in every process. An arbitrary {@code toString()} may show
 * an identity hash, and then two callers with one key take two locks.
 *
 * <p>As SpEL's converter it also sees each operand of {@code 'a' + #b}.
 */
final class KeyText extends StandardTypeConverter {
  private static final Set<Class<?>> STABLE_TYPES =
      Set.of(
          Character.class,
          Byte.class,
          Short.class,
          Integer.class,
          Long.class,
          BigInteger.class,
          UUID.class);

  /** Throws {@link IllegalArgumentException}, without the value, if it has no stable text. */
  static String of(@Nullable Object value) {
    if (value == null) {
      throw new IllegalArgumentException("it is null");
    }
    if (value instanceof Enum<?> constant) {
      return constant.name();
    }
    if (value instanceof CharSequence || STABLE_TYPES.contains(value.getClass())) {
      return value.toString();
    }
    throw new IllegalArgumentException(
        "a "
            + value.getClass().getTypeName()
            + " may not have the same text in every process. Use text, a whole number, a UUID or"
            + " an enum; call toString() on a value whose text is stable");
  }

  @Override
  public boolean canConvert(@Nullable TypeDescriptor source, TypeDescriptor target) {
    return target.getType() == String.class || super.canConvert(source, target);
  }

  @Override
  public @Nullable Object convertValue(
      @Nullable Object value, @Nullable TypeDescriptor source, TypeDescriptor target) {
    return target.getType() == String.class ? of(value) : super.convertValue(value, source, target);
  }
}
