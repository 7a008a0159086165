package dev.holdfast.engine;

/** One client's share of the fake clock, which can be paused. */
final class SimulatedProcess implements Scheduler {
  private final SimulatedTime time;
  private long pausedUntil;

  SimulatedProcess(SimulatedTime time) {
    this.time = time;
  }

  void pause(long nanos) {
    pausedUntil = Math.max(pausedUntil, time.elapsed() + nanos);
  }

  long pausedUntil() {
    return pausedUntil;
  }

  void sleep(long nanos) {
    time.sleep(nanos, this::pausedUntil);
  }

  /** Runs the application's code, which may block. */
  void application(long delay, Runnable task) {
    time.schedule(delay, this::pausedUntil, true, task);
  }

  @Override
  public long nanoTime() {
    return time.nanoTime();
  }

  @Override
  public Timer after(long delayNanos, Runnable task) {
    SimulatedTime.Event event = time.schedule(delayNanos, this::pausedUntil, false, task);
    return () -> event.cancelled = true;
  }

  @Override
  public void io(Runnable task) {
    application(0, task);
  }

  @Override
  public void renewal(Runnable task) {
    application(0, task);
  }

  @Override
  public void callback(Runnable task) {
    after(0, task);
  }

  @Override
  public void loss(Runnable task) {
    after(0, task);
  }

  @Override
  public void event(Runnable task) {
    after(0, task);
  }

  @Override
  public Thread newThread(String role, Runnable task) {
    throw new UnsupportedOperationException("A simulated client has no threads");
  }

  @Override
  public void shutDown() {
    throw new UnsupportedOperationException("A simulated client only begins to close");
  }
}
