package dev.holdfast.tck;

/** The lock contract as tests. A backend extends this class and supplies a fixture. */
public abstract class LockContract {
  /** For subclasses. */
  protected LockContract() {}

  /** Starts the store. The kit calls this once, and closes the fixture after the last test. */
  protected abstract BackendFixture startFixture() throws Exception;
}
