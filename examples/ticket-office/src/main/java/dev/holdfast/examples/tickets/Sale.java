package dev.holdfast.examples.tickets;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Scanner;
import java.util.UUID;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;

/** One sale: starts the seller processes, serves them the stock and, under Holdfast, kills one. */
final class Sale {
  static final int TICKETS = 1000;
  static final int PROCESSES = 3;
  private static final int KILL_AFTER = 400;
  private static final String ENDED = "ended";

  private record Request(Process seller, String line) {}

  private final Locking locking;
  private final String url;
  private final Duration ttl;
  private final PrintStream out;
  private final Stock stock = new Stock(TICKETS);
  private final BlockingQueue<Request> requests = new LinkedBlockingQueue<>();
  private final List<Process> sellers = new ArrayList<>();
  private final List<Process> killed = new ArrayList<>();
  private int ready;
  private int ended;
  private long openedAt;
  private long killedAt;

  Sale(Locking locking, String url, Duration ttl, PrintStream out) {
    this.locking = locking;
    this.url = url;
    this.ttl = ttl;
    this.out = out;
  }

  Outcome run() throws IOException, InterruptedException {
    // A name of its own keeps this sale apart from others on the same server.
    String lockName = "tickets-" + UUID.randomUUID();
    Duration patience = ttl.multipliedBy(2).plusSeconds(30);
    try {
      for (int i = 0; i < PROCESSES; i++) {
        sellers.add(startSeller(lockName));
      }
      while (ended < PROCESSES) {
        Request request = requests.poll(patience.toNanos(), NANOSECONDS);
        if (request == null) {
          throw new SaleFailedException(
              "no seller got the lock for " + patience.toSeconds() + " s; is the server still up?");
        }
        if (!killed.contains(request.seller())) {
          serve(request.seller(), request.line());
        }
      }
      Duration time = Duration.ofNanos(System.nanoTime() - openedAt);
      return new Outcome(stock.sold(), stock.seatsSold(), killed.size(), time);
    } finally {
      sellers.forEach(seller -> seller.destroyForcibly().onExit().join());
    }
  }

  private Process startSeller(String lockName) throws IOException {
    ProcessBuilder builder =
        new ProcessBuilder(
            Path.of(System.getProperty("java.home"), "bin", "java").toString(),
            "-XX:TieredStopAtLevel=1",
            "-XX:+UseSerialGC",
            "-XX:-UsePerfData", // A killed JVM would leave this file behind.
            // Without these two, Java 24 and later warn of etcd's driver.
            "-Dsun.misc.unsafe.memory.access=allow",
            "--enable-native-access=ALL-UNNAMED",
            "-cp",
            System.getProperty("java.class.path"),
            SellerProcess.class.getName(),
            locking.name(),
            lockName,
            ttl.toString());
    // Not an argument, because any user can read those and the URL may hold a password.
    builder.environment().put("HOLDFAST_URL", url);
    Process seller = builder.redirectErrorStream(true).start();
    new Thread(() -> queueRequests(seller)).start();
    return seller;
  }

  private void queueRequests(Process seller) {
    try (Scanner lines = new Scanner(seller.getInputStream(), UTF_8)) {
      while (lines.hasNextLine()) {
        requests.add(new Request(seller, lines.nextLine()));
      }
    }
    requests.add(new Request(seller, ENDED));
  }

  private void serve(Process seller, String line) throws InterruptedException {
    String[] words = line.split(" ", -1);
    switch (words[0]) {
      case "ready" -> openOnceAllAreReady();
      case "read" -> read(seller, Long.parseLong(words[1]));
      case "write" -> write(seller, Long.parseLong(words[1]), Integer.parseInt(words[2]));
      case "failed" -> throw new SaleFailedException("seller " + seller.pid() + " " + line);
      case ENDED -> {
        if (seller.waitFor() != 0) {
          throw new SaleFailedException(
              "seller " + seller.pid() + " ended with status " + seller.exitValue());
        }
        ended++;
      }
      default -> out.println("  seller " + seller.pid() + ": " + line);
    }
  }

  private void openOnceAllAreReady() {
    if (++ready == PROCESSES) {
      openedAt = System.nanoTime();
      sellers.forEach(seller -> answer(seller, "open"));
    }
  }

  private void read(Process seller, long token) throws InterruptedException {
    int left = stock.read(token);
    if (locking == Locking.HOLDFAST && killed.isEmpty() && stock.sold() >= KILL_AFTER) {
      // It reads under the lock and has no answer yet, so it dies as the holder.
      seller.destroyForcibly().waitFor();
      killedAt = System.nanoTime();
      killed.add(seller);
      ended++;
      out.println("  killed seller " + seller.pid() + " while it held the lock, token " + token);
    } else {
      answer(seller, left);
    }
  }

  private void write(Process seller, long token, int newLeft) {
    boolean accepted = stock.write(token, newLeft);
    answer(seller, accepted);
    if (!accepted) {
      out.println("  refused a write by seller " + seller.pid() + ": token " + token + " is stale");
    } else if (!killed.isEmpty() && stock.sold() == KILL_AFTER + 1) {
      out.printf(
          Locale.ROOT,
          "  seller %d took over after %.1f s, token %d%n",
          seller.pid(),
          (System.nanoTime() - killedAt) / 1e9,
          token);
    } else if (stock.sold() % (locking == Locking.HOLDFAST ? 200 : 500) == 0) {
      out.printf(Locale.ROOT, "  %,5d sold, %,4d left%n", stock.sold(), newLeft);
    }
  }

  private static void answer(Process seller, Object answer) {
    // A PrintStream ignores a broken pipe. That seller's end is next in the queue, with its status.
    new PrintStream(seller.getOutputStream(), true, UTF_8).println(answer);
  }
}
