/** The programs that {@code run.sh} needs around the service. */
@NullMarked
package dev.holdfast.examples.tickets.demo;

import org.jspecify.annotations.NullMarked;
