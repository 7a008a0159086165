package dev.holdfast.redis;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Closes connections whose request is overdue. A socket's own timeout would not do: it ignores
 * writes, starts afresh with each byte that trickles in, and costs two more system calls per reply.
 */
final class Watchdog implements Runnable {
  private static final long LONGEST_SLEEP = TimeUnit.MILLISECONDS.toNanos(250);

  private final Set<Alarm> alarms = ConcurrentHashMap.newKeySet();
  private volatile @Nullable Thread thread;
  private volatile long wakeAt = System.nanoTime();
  private volatile boolean scanning = true;
  private volatile boolean closed;

  /** Returns an unset alarm that closes the wire. */
  Alarm watch(Wire wire) {
    Alarm alarm = new Alarm(wire);
    alarms.add(alarm);
    if (closed) {
      alarm.closeWire();
    }
    return alarm;
  }

  @Override
  public void run() {
    thread = Thread.currentThread();
    while (!closed) {
      scanning = true;
      long now = System.nanoTime();
      long sleep = LONGEST_SLEEP;
      for (Alarm alarm : alarms) {
        sleep = Math.min(sleep, alarm.ringIfDue(now));
      }
      wakeAt = now + sleep;
      scanning = false;
      LockSupport.parkNanos(this, sleep);
    }
  }

  /** Closes every wire, now and from now on. */
  void close() {
    closed = true;
    alarms.forEach(Alarm::closeWire);
    LockSupport.unpark(thread);
  }

  private record Due(long at) {}

  /** The deadline of one wire. Setting it wakes no thread unless the deadline is very near. */
  final class Alarm {
    private final Wire wire;
    private final AtomicReference<@Nullable Due> deadline = new AtomicReference<>();
    private volatile boolean rang;

    private Alarm(Wire wire) {
      this.wire = wire;
    }

    /** Sets the deadline, unless one is running. */
    void set(long nanoTime) {
      if (deadline.compareAndSet(null, new Due(nanoTime)) && (scanning || nanoTime - wakeAt < 0)) {
        LockSupport.unpark(thread);
      }
    }

    void clear() {
      deadline.set(null);
    }

    boolean rang() {
      return rang;
    }

    /** Stops watching, and leaves the wire open. */
    void cancel() {
      alarms.remove(this);
    }

    void closeWire() {
      cancel();
      wire.close();
    }

    private long ringIfDue(long now) {
      Due due = deadline.get();
      if (due != null && due.at - now > 0) {
        return due.at - now;
      }
      if (due != null && deadline.compareAndSet(due, null)) {
        rang = true;
        closeWire();
      }
      return Long.MAX_VALUE;
    }
  }
}
