package dev.holdfast.bench;

import java.util.DoubleSummaryStatistics;
import java.util.Locale;

/** The results as Markdown. */
final class Tables {
  private Tables() {}

  static String ratios(Results results) {
    StringBuilder table = new StringBuilder("| workload |");
    for (Store store : Store.values()) {
      table.append(' ').append(store.label).append(" |");
    }
    table.append("\n|---|").append("--:|".repeat(Store.values().length)).append('\n');
    for (Workload workload : Workload.values()) {
      table.append("| ").append(workload.label()).append(" |");
      for (Store store : Store.values()) {
        String ratio = results.match(store, workload).map(match -> times(match.ratio())).orElse("");
        table.append(' ').append(ratio).append(" |");
      }
      table.append('\n');
    }
    return table.toString();
  }

  static String details(Results results) {
    StringBuilder table =
        new StringBuilder(
            "| server | workload | lock | per second | ± | p99 wait, ms | worst wait, ms | least share"
                + " | requests |\n|---|---|---|--:|--:|--:|--:|--:|--:|\n");
    for (Results.Row row : results.rows()) {
      Measurement summary = row.summary();
      DoubleSummaryStatistics rounds =
          row.rounds().stream().mapToDouble(Measurement::perSecond).summaryStatistics();
      table.append(
          String.format(
              Locale.ROOT,
              "| %s | %s | %s | %,.0f | %.0f%% | %.2f | %,.0f | %.2f | %.2f |\n",
              row.store().label,
              row.workload().label(),
              row.contender().label,
              summary.perSecond(),
              50 * (rounds.getMax() - rounds.getMin()) / summary.perSecond(),
              summary.p99Millis(),
              summary.worstMillis(),
              summary.leastShare(),
              summary.requests()));
    }
    return table.toString();
  }

  static String times(double ratio) {
    return String.format(Locale.ROOT, ratio < 10 ? "%.2fx" : "%.0fx", ratio);
  }
}
