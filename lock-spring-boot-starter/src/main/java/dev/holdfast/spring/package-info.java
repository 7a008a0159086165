/** Holdfast for Spring Boot. Start at {@link dev.holdfast.spring.Locked}. */
@NullMarked
package dev.holdfast.spring;

import org.jspecify.annotations.NullMarked;
