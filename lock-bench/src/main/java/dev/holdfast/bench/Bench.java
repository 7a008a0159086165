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
import java.util.Objects;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;

/** The benchmark's command. Progress goes to standard error, and the tables to standard output. */
@Command(
    name = "./bench.sh",
    description = "Measures Holdfast beside its rivals, on servers that it starts.",
    footer = {
      "%nAs the first argument:",
      "      --no-build     Use the jars of the last build.",
      "      --keep <dir>   Build, copy the jars there for --against, and stop."
    },
    sortOptions = false)
@SuppressWarnings("FieldCanBeFinal") // Picocli sets them.
final class Bench implements Callable<Integer> {
  private static final int WARM_UP_PASSES = 3;
  private static final Duration SETTLE = Duration.ofMillis(300);

  @Option(names = "--stores", split = ",", description = "Of: ${COMPLETION-CANDIDATES}.")
  private List<Store> stores = List.of(Store.values());

  @Option(
      names = "--workloads",
      split = ",",
      description = "Of: ${COMPLETION-CANDIDATES}. Default: all but SOLO, SPREAD and HOT.")
  private List<Workload> workloads = Workload.USUAL;

  @Option(
      names = "--locks",
      split = ",",
      description =
          "Of: ${COMPLETION-CANDIDATES}. Default: all but the two HOLDFAST_*_TURNS, REDISSON_FAIR and REDISSON_SPIN.")
  private List<Contender> contenders = Contender.USUAL;

  @Option(names = "--rounds", description = "Measurements of each figure. Default: 5.")
  private int rounds = 5;

  @Option(
      names = "--warm-up",
      description = "Of each lock, over all workloads. Default: 24s, or 6s with --against.")
  private @Nullable Duration warmUp;

  @Option(
      names = "--length",
      description = "Of each measurement. Default: 1s, or 400ms with --against.")
  private @Nullable Duration length;

  @Option(names = "--delay", description = "Added to each round trip to the lock's server.")
  private Duration delay = Duration.ZERO;

  @Option(
      names = "--scale",
      description = "Measure how costs grow with locks, waiters and clients instead.")
  private boolean scale;

  @Option(
      names = "--cases",
      split = ",",
      description = "For --scale. Of: ${COMPLETION-CANDIDATES}.")
  private List<ScaleCase> cases = List.of(ScaleCase.values());

  @Option(names = "--at-most", description = "For --scale: cuts each large size down to this.")
  private int atMost = Integer.MAX_VALUE;

  @Option(
      names = "--against",
      paramLabel = "<build>",
      description =
          "Compare Holdfast alone with another build of it: a class path, a directory of jars, or a JVM option for this build. May be repeated.")
  private List<Build> otherBuilds = List.of();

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
            .registerConverter(Build.class, Build::parse)
            .setCaseInsensitiveEnumValuesAllowed(true)
            .execute(args));
  }

  @Override
  public Integer call() throws IOException {
    if (rounds < 1) {
      throw new ParameterException(new CommandLine(this), "--rounds must be at least 1");
    }
    if (!otherBuilds.isEmpty()) {
      compareBuilds();
      return 0;
    }
    if (scale) {
      new ScaleRun(stores, cases.stream().distinct().toList(), atMost, Build.THIS.with(jvmOptions))
          .print();
      return 0;
    }
    Results results = new Results();
    onEachStore((store, ports) -> compareRivals(store, ports, results));
    System.out.println(
        "Holdfast's throughput over that of the fastest rival library. Where that one");
    System.out.println("polls, brackets give the ratio over the fastest that wakes its waiters:\n");
    System.out.println(Tables.overRivals(results));
    System.out.println("Holdfast's throughput over that of the bare floor:\n");
    System.out.println(Tables.overFloors(results));
    System.out.print(Tables.details(results));
    if (chart != null) {
      Files.writeString(chart, Chart.of(results));
    }
    return 0;
  }

  private void compareBuilds() throws IOException {
    List<Build> builds = new ArrayList<>(List.of(Build.THIS));
    builds.addAll(otherBuilds);
    builds.replaceAll(build -> build.with(jvmOptions));
    Comparison comparison =
        new Comparison(
            builds,
            workloads,
            rounds,
            Objects.requireNonNullElse(warmUp, Duration.ofSeconds(6)),
            Objects.requireNonNullElse(length, Duration.ofMillis(400)));
    System.out.println(Comparison.HEADER);
    onEachStore(comparison::print);
  }

  private void compareRivals(Store store, Worker.Ports ports, Results results) throws IOException {
    Duration warmUpEach = Objects.requireNonNullElse(warmUp, Duration.ofSeconds(24));
    Duration lengthEach = Objects.requireNonNullElse(length, Duration.ofSeconds(1));
    List<Worker> workers = new ArrayList<>();
    for (Contender contender : Contender.on(store)) {
      if (contenders.contains(contender)) {
        System.err.printf("%s: warming up %s%n", store.label, contender.label);
        Worker worker = new Worker(store, contender, ports, Build.THIS.with(jvmOptions));
        Worker.warmUp(List.of(worker), workloads, WARM_UP_PASSES, warmUpEach);
        workers.add(worker);
      }
    }
    // Disks and shared machines change pace by the minute, so rivals are measured close together.
    for (int round = 1; round <= rounds; round++) {
      System.err.printf("%s: round %d of %d%n", store.label, round, rounds);
      for (Workload workload : workloads) {
        for (Worker worker : workers) {
          results.add(
              store, workload, worker.contender, worker.measure(workload, SETTLE, lengthEach));
        }
      }
      Collections.reverse(workers);
    }
    for (Worker worker : workers) {
      worker.close();
    }
  }

  private interface StoreTask {
    void run(Store store, Worker.Ports ports) throws IOException;
  }

  private void onEachStore(StoreTask task) throws IOException {
    try (ServerProcess stock = Store.REDIS.start()) {
      for (Store store : stores) {
        try (ServerProcess server = store.start();
            Relay relay = new Relay()) {
          relay.delay(delay, Duration.ZERO);
          int port = delay.isZero() ? server.port() : relay.forward(Store.HOST, server.port());
          task.run(store, new Worker.Ports(port, server.port(), stock.port()));
        }
      }
    }
  }
}
