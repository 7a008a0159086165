package dev.holdfast.tck;

class MemoryContractTest extends LockContract {
  @Override
  protected BackendFixture startFixture() {
    return new MemoryFixture();
  }
}
