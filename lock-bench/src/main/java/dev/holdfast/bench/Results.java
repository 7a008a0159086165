package dev.holdfast.bench;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** The measurements of all rounds. */
final class Results {
  record Row(Store store, Workload workload, Contender contender, List<Measurement> rounds) {
    Measurement summary() {
      return Measurement.summarize(rounds);
    }
  }

  /** Holdfast beside the fastest rival library on one server and workload. */
  record Match(Row ours, Row rival) {
    double ratio() {
      return ours.summary().perSecond() / rival.summary().perSecond();
    }
  }

  private final Map<List<?>, Row> rows = new HashMap<>();

  void add(Store store, Workload workload, Contender contender, Measurement round) {
    rows.computeIfAbsent(
            List.of(store, workload, contender),
            key -> new Row(store, workload, contender, new ArrayList<>()))
        .rounds()
        .add(round);
  }

  List<Row> rows() {
    return rows.values().stream()
        .sorted(
            Comparator.comparing(Row::store)
                .thenComparing(Row::workload)
                .thenComparing(row -> row.contender().isRival())
                .thenComparing(Row::contender))
        .toList();
  }

  Optional<Match> match(Store store, Workload workload) {
    Optional<Row> fastestRival =
        Contender.on(store).stream()
            .filter(Contender::isRival)
            .flatMap(rival -> Stream.ofNullable(rows.get(List.of(store, workload, rival))))
            .max(Comparator.comparingDouble(row -> row.summary().perSecond()));
    return Optional.ofNullable(rows.get(List.of(store, workload, Contender.HOLDFAST)))
        .flatMap(ours -> fastestRival.map(rival -> new Match(ours, rival)));
  }
}
