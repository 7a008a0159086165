package dev.holdfast;

import java.util.Random;
import java.util.function.Consumer;

/** Checks a property on many random cases. {@code -Dholdfast.property.seed} repeats a run. */
public final class Property {
  private static final long SEED = Long.getLong("holdfast.property.seed", new Random().nextLong());
  private static final String AWKWARD = "%./\\{}#?&=@:,[]*+ \t\r\n\0\u001b-_25aAé€";

  private Property() {}

  public static void forAll(Consumer<Random> property) {
    Random random = new Random(SEED);
    try {
      for (int i = 0; i < 10_000; i++) {
        property.accept(random);
      }
    } catch (RuntimeException | AssertionError failure) {
      throw new AssertionError("Failed with -Dholdfast.property.seed=" + SEED, failure);
    }
  }

  /** Returns well-formed text that is rich in characters with a meaning in some syntax. */
  public static String text(Random random, int maxCodePoints) {
    StringBuilder text = new StringBuilder();
    for (int left = 1 + random.nextInt(maxCodePoints); left > 0; left--) {
      switch (random.nextInt(8)) {
        case 0 -> text.appendCodePoint(random.nextInt(Character.MIN_SURROGATE));
        case 1 -> text.appendCodePoint(random.nextInt(0xE000, Character.MAX_CODE_POINT + 1));
        default -> text.append(AWKWARD.charAt(random.nextInt(AWKWARD.length())));
      }
    }
    return text.toString();
  }
}
