/** A service that sells tickets under a lock. Start at {@code BoxOffice}. */
@NullMarked
package dev.holdfast.examples.tickets;

import org.jspecify.annotations.NullMarked;
