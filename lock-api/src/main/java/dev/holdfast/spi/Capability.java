package dev.holdfast.spi;

/** A part of the contract that a backend may lack. */
public enum Capability {
  /** Claims with a limit above 1: shared locks and semaphores (rule X4). */
  SHARING,
  /** Claims queue in the store and are granted in arrival order (rule W6). */
  FAIRNESS,
  /** {@link ClaimStore#inspect}, {@link ClaimStore#list} and {@link ClaimStore#evict} (rule H2). */
  INSPECTION
}
