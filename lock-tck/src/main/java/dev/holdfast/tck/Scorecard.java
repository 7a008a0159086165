package dev.holdfast.tck;

import java.util.Collections;
import java.util.EnumMap;
import java.util.Map;
import java.util.StringJoiner;

/** The table that ends a run: each rule's verdict, with the checks behind it. */
final class Scorecard {
  private final Map<Rule, Map<Verdict, Integer>> counts = new EnumMap<>(Rule.class);

  void add(Check check, Verdict verdict) {
    // That a feature is refused as it should be does not show that the rule holds.
    Verdict counted =
        check.isRefusal() && verdict == Verdict.PASSED ? Verdict.NOT_DECLARED : verdict;
    counts
        .computeIfAbsent(check.rule(), rule -> new EnumMap<>(Verdict.class))
        .merge(counted, 1, Integer::sum);
  }

  String render(String title) {
    StringJoiner table = new StringJoiner(System.lineSeparator());
    table.add(title);
    counts.forEach(
        (rule, verdicts) -> {
          StringJoiner detail = new StringJoiner(", ");
          verdicts.forEach((verdict, count) -> detail.add(count + " " + verdict.label));
          // Verdicts are declared from the weightiest down.
          Verdict overall = Collections.min(verdicts.keySet());
          table.add("  %s  %-14s  %-47s  %s".formatted(rule, overall.label, rule.summary, detail));
        });
    return table.toString();
  }
}
