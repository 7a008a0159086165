/** An exclusive-only backend on JDBC, written against the public SPI alone. */
@NullMarked
package dev.holdfast.examples.sql;

import org.jspecify.annotations.NullMarked;
