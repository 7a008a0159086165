package dev.holdfast.tck;

import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.holdfast.LeaseLock;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.Condition;

/** A bounded buffer in a file, guarded by a lock and its condition, for two processes to share. */
final class FileBuffer {
  static final List<String> ITEMS = List.of("a", "b", "c", "d", "e", "f");
  private static final int CAPACITY = 2;

  private final LeaseLock lock;
  private final Condition changed;
  private final Path file;

  FileBuffer(LeaseLock lock, Path file) {
    this.lock = lock;
    this.changed = lock.newCondition();
    this.file = file;
  }

  void produceAll() throws IOException, InterruptedException {
    lock.lock();
    try {
      for (String item : ITEMS) {
        while (read().size() == CAPACITY) {
          changed.await();
        }
        List<String> items = read();
        items.add(item);
        Files.write(file, items);
        changed.signalAll();
      }
    } finally {
      lock.unlock();
    }
  }

  String take() throws IOException, InterruptedException {
    lock.lock();
    try {
      while (read().isEmpty()) {
        changed.await();
      }
      List<String> items = read();
      Files.write(file, items.subList(1, items.size()));
      changed.signalAll();
      return items.get(0);
    } finally {
      lock.unlock();
    }
  }

  private List<String> read() throws IOException {
    List<String> items = new ArrayList<>(Files.readAllLines(file));
    assertTrue(items.size() <= CAPACITY, "the buffer overflowed: " + items);
    return items;
  }
}
