/**
 * The lock contract as tests, and the tools that inject its faults. Extend {@link
 * dev.holdfast.tck.LockContract} and supply a {@link dev.holdfast.tck.BackendFixture}.
 */
@NullMarked
package dev.holdfast.tck;

import org.jspecify.annotations.NullMarked;
