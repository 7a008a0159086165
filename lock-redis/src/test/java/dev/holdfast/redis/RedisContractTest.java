package dev.holdfast.redis;

import dev.holdfast.tck.BackendFixture;
import dev.holdfast.tck.LockContract;

class RedisContractTest extends LockContract {
  @Override
  protected BackendFixture startFixture() {
    return new SingleFixture();
  }
}
