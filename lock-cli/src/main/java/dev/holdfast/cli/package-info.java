/** The {@code holdfast} command. It uses only the public API. */
@NullMarked
package dev.holdfast.cli;

import org.jspecify.annotations.NullMarked;
