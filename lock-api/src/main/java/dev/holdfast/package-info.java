/** Distributed locks with fencing tokens. Start at {@link dev.holdfast.LockClient}. */
@NullMarked
package dev.holdfast;

import org.jspecify.annotations.NullMarked;
