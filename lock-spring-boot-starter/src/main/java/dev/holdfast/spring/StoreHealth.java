package dev.holdfast.spring;

import dev.holdfast.LockClient;
import dev.holdfast.LockException;
import dev.holdfast.StoreStatus;
import java.util.Map;

/** The store's health, in no type of Boot's: those moved between versions 3 and 4. */
record StoreHealth(String status, Map<String, Object> details) {
  static StoreHealth of(LockClient client) {
    try {
      StoreStatus store = client.status();
      return new StoreHealth(
          "UP", Map.of("ttl", store.ttl().toString(), "warnings", store.warnings()));
    } catch (LockException | IllegalStateException failure) {
      return new StoreHealth("DOWN", Map.of("error", failure.toString()));
    }
  }
}
