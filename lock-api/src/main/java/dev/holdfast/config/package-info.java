/** Turns URLs, builder calls and the environment into a client. Not exported. */
@NullMarked
package dev.holdfast.config;

import org.jspecify.annotations.NullMarked;
