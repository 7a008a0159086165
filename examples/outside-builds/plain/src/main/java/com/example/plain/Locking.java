package com.example.plain;

import dev.holdfast.Lease;
import dev.holdfast.LockClient;
import java.time.Duration;

/** The application: it knows only the lock API, and a URL picks the backend. */
final class Locking {
  private Locking() {}

  /** Takes a lock, has the store confirm it, and returns its token. */
  static long lockOnce(String url) throws InterruptedException {
    try (LockClient locks =
            LockClient.builder().url(url).timeout(Duration.ofSeconds(20)).connect();
        Lease lease = locks.lock("ticket").acquire(Duration.ofSeconds(20))) {
      lease.verify();
      return lease.token();
    }
  }
}
