/**
 * Everything about locks that is the same on every backend. Not exported. Start at {@code Line}.
 */
@NullMarked
package dev.holdfast.engine;

import org.jspecify.annotations.NullMarked;
