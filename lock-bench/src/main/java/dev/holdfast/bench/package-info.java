/** The benchmark. {@code Bench} starts the servers, and a {@code Worker} JVM for each contender. */
@NullMarked
package dev.holdfast.bench;

import org.jspecify.annotations.NullMarked;
