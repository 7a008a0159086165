/**
 * Runs several processes under random faults and checks what they saw. Start at {@link
 * dev.holdfast.tck.history.HistoryCheck}.
 */
@NullMarked
package dev.holdfast.tck.history;

import org.jspecify.annotations.NullMarked;
