/** The {@code memory:} backend, for tests of code that takes locks. Not exported. */
@NullMarked
package dev.holdfast.memory;

import org.jspecify.annotations.NullMarked;
