/**
 * Several processes sell the same tickets. Read {@code Seller} for the locking and {@code Stock}
 * for the fencing; the rest stages the sale.
 */
@NullMarked
package dev.holdfast.examples.tickets;

import org.jspecify.annotations.NullMarked;
