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
  @Option(names = "--stores", split = ",", description = "Of: ${COMPLETION-CANDIDATES}.")
  private List<Store> stores = List.of(Store.values());

  @Option(names = "--workloads", split = ",", description = "Of: ${COMPLETION-CANDIDATES}.")
  private List<Workload> workloads = List.of(Workload.values());

  @Option(names = "--locks", split = ",", description = "Of: ${COMPLETION-CANDIDATES}.")
  private List<Contender> contenders = List.of(Contender.values());

  @Option(names = "--rounds", description = "JVMs per lock, in alternating order. Default: 2.")
  private int rounds = 2;

  @Option(names = "--warm-up", description = "Per JVM. Default: 12s.")
  private Duration warmUp = Duration.ofSeconds(12);

  @Option(names = "--length", description = "Of each measurement. Default: 3s.")
  private Duration length = Duration.ofSeconds(3);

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
  public Integer call() throws IOException, InterruptedException {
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

  private void measureScale() throws IOException, InterruptedException {
    System.out.println(Scale.HEADER);
    for (Store store : stores) {
      try (ServerProcess server = store.start()) {
        Jvm.run(Scale.class, jvmOptions, List.of(store, server.port()))
            .forEach(System.out::println);
      }
    }
  }

  private void compareOn(Store store, int stockPort, Results results)
      throws IOException, InterruptedException {
    List<Contender> order = new ArrayList<>(Contender.on(store));
    order.retainAll(contenders);
    try (ServerProcess server = store.start();
        Relay relay = new Relay()) {
      relay.delay(delay, Duration.ZERO);
      int port = delay.isZero() ? server.port() : relay.forward(Store.HOST, server.port());
      // ZooKeeper is a JVM too. Round 0 warms it up, or the first contender would pay for that.
      for (int round = store == Store.ZOOKEEPER ? 0 : 1; round <= rounds; round++) {
        for (Contender contender : order) {
          System.err.printf(
              "%s, round %d of %d: %s%n", store.label, round, rounds, contender.label);
          List<Object> arguments =
              new ArrayList<>(List.of(store, contender, port, server.port(), stockPort));
          arguments.addAll(
              round == 0 ? List.of(warmUp.dividedBy(2), Duration.ZERO) : List.of(warmUp, length));
          arguments.addAll(workloads);
          List<String> lines = Jvm.run(Worker.class, jvmOptions, arguments);
          for (int i = 0; i < lines.size(); i++) {
            results.add(store, workloads.get(i), contender, Measurement.parse(lines.get(i)));
          }
        }
        Collections.reverse(order);
      }
    }
  }
}
