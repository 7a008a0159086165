/**
 * What a backend implements. A {@link dev.holdfast.spi.BackendProvider} turns a URL into a {@link
 * dev.holdfast.spi.Backend}, which opens a {@link dev.holdfast.spi.ClaimStore} for each client.
 */
@NullMarked
package dev.holdfast.spi;

import org.jspecify.annotations.NullMarked;
