package dev.holdfast.spring;

import static dev.holdfast.spring.Locked.WhenBusy.SKIP;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.holdfast.tck.Await;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.springframework.scheduling.annotation.EnableScheduling;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.config.ScheduledTask;
import org.springframework.scheduling.config.ScheduledTaskHolder;

class ScheduledTest {
  @AutoClose private final TestApp first = new TestApp();
  @AutoClose private final TestApp second = new TestApp("holdfast.url=" + first.url);
  private final AtomicInteger runs = new AtomicInteger();

  @EnableScheduling
  static class Job {
    private final AtomicInteger runs;

    Job(AtomicInteger runs) {
      this.runs = runs;
    }

    @Scheduled(initialDelayString = "${delay}", fixedRateString = "1d")
    @Locked(name = "job", whenBusy = SKIP, minHold = "${hold}")
    void run() {
      runs.incrementAndGet();
    }
  }

  private ScheduledTask start(TestApp app, String... properties) {
    app.context.registerBean(Job.class, () -> new Job(runs));
    return app.set(properties)
        .start()
        .bean(ScheduledTaskHolder.class)
        .getScheduledTasks()
        .iterator()
        .next();
  }

  @Test
  void anInstanceWhoseTickComesAfterTheJobEndedSkipsIt() {
    for (TestApp app : new TestApp[] {first, second}) {
      ScheduledTask job = start(app, "delay=0", "hold=1h");
      Await.until(
          "the tick ends",
          () -> job.getTask().getLastExecutionOutcome().status().name().equals("SUCCESS"));
    }
    assertEquals(1, runs.get());
  }

  @Test
  void eachTickRunsOnceAcrossTwoInstances() {
    // The test fires the schedulers' tasks, so that no tick depends on when a thread gets a core.
    Runnable onFirst = start(first, "delay=1d", "hold=1s").getTask().getRunnable();
    Runnable onSecond = start(second, "delay=1d", "hold=1s").getTask().getRunnable();
    for (int tick = 1; tick <= 2; tick++) {
      Await.until("the last tick's hold ends", () -> first.rival.inspect("job").isEmpty());
      (tick == 1 ? onFirst : onSecond).run();
      (tick == 1 ? onSecond : onFirst).run();
      assertEquals(tick, runs.get());
    }
  }
}
