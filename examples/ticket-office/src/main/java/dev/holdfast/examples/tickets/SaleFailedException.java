package dev.holdfast.examples.tickets;

/** A sale did not run to its end. */
final class SaleFailedException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  SaleFailedException(String message) {
    super(message);
  }
}
