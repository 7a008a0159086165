package dev.holdfast.examples.tickets;

import dev.holdfast.LockClient;
import dev.holdfast.LockConfigurationException;
import dev.holdfast.LockException;
import dev.holdfast.spi.BackendUrl;
import java.io.IOException;
import java.io.PrintStream;
import java.time.Duration;
import java.util.Locale;
import java.util.logging.LogManager;

/** Runs the sale under a JVM-only lock, then under Holdfast, and checks the second. */
public final class TicketOffice {
  static final int SALE_WRONG = 1;
  static final int CANNOT_START = 2;

  /** Short, because the sale stands still for this long after the kill. */
  private static final Duration TTL = Duration.ofSeconds(4);

  private final PrintStream out;
  private final PrintStream err;

  TicketOffice(PrintStream out, PrintStream err) {
    this.out = out;
    this.err = err;
  }

  /** Takes the URL of a lock store, or nothing for an embedded ZooKeeper. */
  public static void main(String[] args) throws InterruptedException {
    LogManager.getLogManager().reset(); // The etcd driver logs there, with stack traces.
    Runtime.getRuntime().addShutdownHook(new Thread(TicketOffice::killSellers));
    System.exit(new TicketOffice(System.out, System.err).run(args));
  }

  private static void killSellers() {
    ProcessHandle.current().children().forEach(ProcessHandle::destroyForcibly);
  }

  /** Returns the exit status. */
  int run(String... args) throws InterruptedException {
    try {
      if (args.length > 0) {
        return sellOn(args[0]);
      }
      try (EmbeddedZooKeeper zooKeeper = EmbeddedZooKeeper.start()) {
        out.println("Started an embedded ZooKeeper.");
        return sellOn(zooKeeper.url());
      }
    } catch (LockException | IOException e) {
      err.println("demo: " + e.getMessage());
      return CANNOT_START;
    } catch (SaleFailedException e) {
      err.println("demo: " + e.getMessage());
      return SALE_WRONG;
    }
  }

  private int sellOn(String url) throws IOException, InterruptedException {
    Duration ttl = grantedTtl(url);
    out.printf(
        Locale.ROOT,
        "Selling %,d tickets from %d processes with %d threads each.%n",
        Sale.TICKETS,
        Sale.PROCESSES,
        SellerProcess.THREADS);
    out.printf("%nUnder a JVM-only lock (ReentrantLock):%n");
    Outcome jvmOnly = new Sale(Locking.JVM_ONLY, url, ttl, out).run();
    out.printf(
        Locale.ROOT,
        "%nUnder Holdfast (%s, TTL %.1f s):%n",
        BackendUrl.parse(url),
        ttl.toMillis() / 1e3);
    return report(jvmOnly, new Sale(Locking.HOLDFAST, url, ttl, out).run());
  }

  /** Connects once, so that a wrong URL or a dead server fails before any seller starts. */
  private static Duration grantedTtl(String url) {
    BackendUrl parsed = BackendUrl.parse(url);
    if (parsed.scheme().equals("memory")) {
      throw new LockConfigurationException(
          "memory: locks within one JVM, and the sellers are separate processes; give the URL of a"
              + " server, or none for an embedded ZooKeeper");
    }
    LockClient.Builder builder = LockClient.builder().url(url);
    if (parsed.option("ttl").isEmpty()) {
      builder.ttl(TTL);
    }
    try (LockClient locks = builder.connect()) {
      return locks.status().ttl();
    }
  }

  /** Prints the table and the verdict, and returns the exit status. */
  int report(Outcome jvmOnly, Outcome holdfast) {
    out.printf("%nlock       tickets    sold   duplicates   sellers killed     time%n");
    printRow("JVM-only", jvmOnly);
    printRow("Holdfast", holdfast);
    out.println();
    if (!holdfast.soldEachSeatOnce()) {
      err.println("demo: WRONG: the sale under Holdfast did not sell each seat exactly once");
      return SALE_WRONG;
    }
    out.printf(Locale.ROOT, "OK: Holdfast sold exactly %,d tickets.%n", holdfast.sold());
    return 0;
  }

  private void printRow(String lock, Outcome outcome) {
    out.printf(
        Locale.ROOT,
        "%-8s %,9d %,7d %,12d %16d %6.1f s%n",
        lock,
        Sale.TICKETS,
        outcome.sold(),
        outcome.duplicates(),
        outcome.sellersKilled(),
        outcome.time().toMillis() / 1e3);
  }
}
