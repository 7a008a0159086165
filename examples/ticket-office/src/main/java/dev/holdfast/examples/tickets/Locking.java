package dev.holdfast.examples.tickets;

/** The lock that a sale's sellers use. */
enum Locking {
  JVM_ONLY,
  HOLDFAST
}
