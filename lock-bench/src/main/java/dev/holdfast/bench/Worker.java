package dev.holdfast.bench;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import redis.clients.jedis.UnifiedJedis;

/** One contender in a JVM of its own. It prints a measurement for each workload. */
final class Worker {
  private static final Duration SETTLE = Duration.ofMillis(700);

  private Worker() {}

  /**
   * Takes: store, contender, port, the server's own port, stock port, warm-up, length, workloads.
   */
  public static void main(String[] args) {
    Jvm.runAndExit(() -> measure(args));
  }

  private static void measure(String[] args) throws Exception {
    Store store = Store.valueOf(args[0]);
    Contender contender = Contender.valueOf(args[1]);
    int port = Integer.parseInt(args[2]);
    Callable<Long> requests = () -> store.requests(Integer.parseInt(args[3]), contender);
    UnifiedJedis stock = Clients.redis(Integer.parseInt(args[4]));
    Duration length = Duration.parse(args[6]);
    List<Workload> workloads = Stream.of(args).skip(7).map(Workload::valueOf).toList();
    Duration warmUpEach = Duration.parse(args[5]).dividedBy(workloads.size());

    List<Client> clients = new ArrayList<>();
    while (clients.size() < workloads.stream().mapToInt(each -> each.clients).max().orElseThrow()) {
      clients.add(contender.connect(store, port));
    }
    // All workloads warm up before any is measured, so that none meets code compiled for another.
    for (Workload workload : workloads) {
      new Trial(workload, stock).run(clients, Duration.ZERO, warmUpEach, requests);
    }
    for (Workload workload : length.isZero() ? List.<Workload>of() : workloads) {
      System.out.println(
          new Trial(workload, stock).run(clients, SETTLE, length, requests).format());
    }
    for (Client client : clients) {
      client.close();
    }
  }
}
