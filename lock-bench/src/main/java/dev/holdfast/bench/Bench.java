package dev.holdfast.bench;

import dev.holdfast.spi.Durations;
import dev.holdfast.tck.Relay;
import dev.holdfast.tck.server.ServerProcess;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** The benchmark's command. Progress goes to standard error, and the tables to standard output. */
@Command(
    name = "./bench.sh",
    description = "Measures Holdfast beside its rivals, on servers that it starts.",
    sortOptions = false)
@SuppressWarnings("FieldCanBeFinal") // Picocli sets them.
final class Bench implements Callable<Integer> {
  /** Each workload runs again after the others, which undo code that was compiled for it alone. */
  private static final int WARM_UP_PASSES = 3;

  @Option(names = "--stores", split = ",", description = "Of: ${COMPLETION-CANDIDATES}.")
  private List<Store> stores = List.of(Store.values());

  @Option(names = "--workloads", split = ",", description = "Of: ${COMPLETION-CANDIDATES}.")
  private List<Workload> workloads = List.of(Workload.values());

  @Option(names = "--locks", split = ",", description = "Of: ${COMPLETION-CANDIDATES}.")
  private List<Contender> contenders = List.of(Contender.values());

  @Option(names = "--rounds", description = "Measurements of each figure. Default: 5.")
  private int rounds = 5;

  @Option(names = "--warm-up", description = "Of each lock, over all workloads. Default: 30s.")
  private Duration warmUp = Duration.ofSeconds(30);

  @Option(names = "--length", description = "Of each measurement. Default: 1.5s.")
  private Duration length = Duration.ofMillis(1500);

  @Option(names = "--delay", description = "Added to each round trip to the lock's server.")
  private Duration delay = Duration.ZERO;

  @Option(names = "--scale", description = "Measure many locks, waiters and names instead.")
  private boolean scale;

  @Option(names = "--chart", description = "Write an SVG chart to this file.")
  private @Nullable Path chart;

  @Option(names = "--jvm-option", description = "For the measuring JVMs, such as a profiler's.")
  private List<String> jvmOptions = List.of();

  @Option(names = "--help", usageHelp = true, description = "Show this text.")
  boolean help;

  public static void main(String[] args) {
    System.exit(
        new CommandLine(new Bench())
            .registerConverter(Duration.class, Durations::parse)
            .setCaseInsensitiveEnumValuesAllowed(true)
            .execute(args));
  }

  @Override
  public Integer call() throws IOException {
    if (scale) {
      measureScale();
      return 0;
    }
    Results results = new Results();
    try (ServerProcess stock = Store.REDIS.start()) {
      for (Store store : stores) {
        compareOn(store, stock.port(), results);
      }
    }
    System.out.println("Holdfast's throughput over that of the fastest rival library:\n");
    System.out.println(Tables.ratios(results));
    System.out.print(Tables.details(results));
    if (chart != null) {
      Files.writeString(chart, Chart.of(results));
    }
    return 0;
  }

  private void measureScale() throws IOException {
    System.out.println(Scale.HEADER);
    for (Store store : stores) {
      try (ServerProcess server = store.start()) {
        new Jvm(Scale.class, jvmOptions, List.of(store, server.port()))
            .finish()
            .forEach(System.out::println);
      }
    }
  }

  private void compareOn(Store store, int stockPort, Results results) throws IOException {
    try (ServerProcess server = store.start();
        Relay relay = new Relay()) {
      relay.delay(delay, Duration.ZERO);
      int port = delay.isZero() ? server.port() : relay.forward(Store.HOST, server.port());
      Worker.Ports ports = new Worker.Ports(port, server.port(), stockPort);
      List<Worker> workers = new ArrayList<>();
      for (Contender contender : Contender.on(store)) {
        if (contenders.contains(contender)) {
          System.err.printf("%s: warming up %s%n", store.label, contender.label);
          workers.add(warmedUp(new Worker(store, contender, ports, jvmOptions)));
        }
      }
      // Disks and shared machines change pace by the minute, so rivals are measured close together.
      for (int round = 1; round <= rounds; round++) {
        System.err.printf("%s: round %d of %d%n", store.label, round, rounds);
        for (Workload workload : workloads) {
          for (Worker worker : workers) {
            results.add(store, workload, worker.contender, worker.measure(workload, length));
          }
        }
        Collections.reverse(workers);
      }
      for (Worker worker : workers) {
        worker.close();
      }
    }
  }

  private Worker warmedUp(Worker worker) throws IOException {
    for (int pass = 0; pass < WARM_UP_PASSES; pass++) {
      for (Workload workload : workloads) {
        worker.measure(workload, warmUp.dividedBy((long) WARM_UP_PASSES * workloads.size()));
      }
    }
    return worker;
  }
}
