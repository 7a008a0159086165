package dev.holdfast.spring;

import dev.holdfast.spring.Locked.WhenBusy;
import org.springframework.scheduling.annotation.Scheduled;

/** Samples of docs/spring.md. */
abstract class SpringSamples {
  @Scheduled(cron = "0 0 * * * *")
  @Locked(name = "report", whenBusy = WhenBusy.SKIP, minHold = "1m", maxHold = "50m")
  public void hourlyReport() {
    writeReport(CurrentLease.get().token());
  }

  abstract void writeReport(long token);
}
