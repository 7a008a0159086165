package dev.holdfast.engine;

import dev.holdfast.BackendUnavailableException;
import dev.holdfast.ClaimInfo;
import dev.holdfast.DistributedLock;
import dev.holdfast.Lease;
import dev.holdfast.LockLostException;
import dev.holdfast.LockTimeoutException;
import dev.holdfast.LossCause;
import dev.holdfast.spi.Backend;
import dev.holdfast.spi.Capability;
import dev.holdfast.spi.ClaimStore;
import dev.holdfast.spi.StoreContext;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;

/** One seeded run: three real engines take locks through a storm, and then come to rest. */
@SuppressWarnings("FutureReturnValueIgnored") // Each stage reports through require().
final class Simulation {
  private static final long MILLI = 1_000_000;
  private static final long TTL = 1_200 * MILLI;
  private static final long STORM = 4 * TTL;
  private static final long LONGEST_WAIT = 2 * TTL;
  private static final List<String> NAMES = List.of("a", "b");

  enum Weather {
    CALM,
    /** One outage of under a sixth of the TTL, which must cost no lease. */
    BLIP,
    STORM
  }

  final Random random;
  final SimulatedTime time = new SimulatedTime();
  final SimulatedServer server;
  final double mishapRate;
  final boolean countsFromReply;

  /** How often each outcome was seen, to show that runs reach them all. */
  final Map<String, Integer> outcomes = new TreeMap<>();

  private final Weather weather;
  private final boolean hasQueue;
  private final long timeout;
  private final List<Client> clients = new ArrayList<>();
  private final LeaseLedger ledger;
  private final List<String> violations = new ArrayList<>();
  private int unfinishedAttempts;

  Simulation(long seed, boolean countsFromReply) {
    // Neighbouring seeds give Random nearly the same first values, so spread them.
    random = new Random(seed * 0x9E3779B97F4A7C15L);
    this.countsFromReply = countsFromReply;
    weather = pick(Weather.CALM, Weather.BLIP, Weather.STORM, Weather.STORM, Weather.STORM);
    mishapRate = weather == Weather.STORM ? pick(0.01, 0.05, 0.2) : 0;
    hasQueue = random.nextInt(5) > 0;
    timeout = pick(TTL / 6, TTL / 2, 2 * TTL);
    server = new SimulatedServer(time, TTL, hasQueue);
    ledger = new LeaseLedger(this);
  }

  /** Returns the rules that the run broke. */
  List<String> run() {
    for (int i = 0; i < 3; i++) {
      Client client = new Client(i);
      clients.add(client);
      for (int attempts = 0; attempts < 14; attempts++) {
        client.process.application(random.nextLong(STORM), client::attempt);
      }
      if (weather == Weather.BLIP) {
        time.after(random.nextLong(STORM), () -> client.link.cut(TTL / 6 - 1));
      }
    }
    for (int i = 0; i < 20; i++) {
      time.after(random.nextLong(STORM), ledger::checkValidLeases);
    }
    for (int i = 0; weather == Weather.STORM && i < 5; i++) {
      time.after(random.nextLong(STORM), this::strike);
    }
    time.after(STORM + LONGEST_WAIT + 6 * TTL + 3 * timeout, this::checkAtRest);
    time.run();
    return violations;
  }

  boolean isStormy() {
    return time.elapsed() < STORM;
  }

  void require(boolean rule, String violation) {
    if (!rule) {
      violations.add(violation + " at " + time.elapsed() / MILLI + " ms");
    }
  }

  private void count(String outcome) {
    outcomes.merge(outcome, 1, Integer::sum);
  }

  private void strike() {
    Client victim = clients.get(random.nextInt(clients.size()));
    switch (random.nextInt(10)) {
      case 0, 1, 2, 3 -> victim.link.cut(random.nextLong(2 * TTL));
      case 4, 5, 6 -> victim.process.pause(random.nextLong(2 * TTL));
      case 7, 8 -> server.drop(NAMES.get(random.nextInt(2)), random.nextInt(2));
      default -> victim.process.after(0, victim.locks.engine::beginClose);
    }
  }

  private void checkAtRest() {
    require(unfinishedAttempts == 0, "W3: an attempt never ended");
    require(server.claimCount() == 0, "W4: a claim is left in the store");
    ledger.checkAtRest();
    for (Client client : clients) {
      Engine engine = client.locks.engine;
      require(
          engine.lineCount() == 0
              && NAMES.stream().allMatch(name -> engine.leftovers.firstOn(name) == null)
              && engine.tickets.all().isEmpty(),
          "H1: a client keeps state");
      require(
          client.link.unremoved.isEmpty() || engine.hasGivenUpOnStore(),
          "SPI: a placed claim was never removed");
      engine.beginClose();
    }
  }

  @SafeVarargs
  private <T> T pick(T... choices) {
    return choices[random.nextInt(choices.length)];
  }

  private final class Client implements Backend {
    final SimulatedProcess process = new SimulatedProcess(time);
    final EngineClient locks;
    SimulatedLink link;

    Client(int number) {
      Duration turn = Duration.ofMillis(pick(0, 10, 500));
      Settings settings =
          new Settings(
              "test", Duration.ofNanos(TTL), turn, Duration.ofNanos(timeout), 0, "me", List.of());
      locks = new EngineClient(this, "simulation", settings, "client" + number, process);
    }

    @Override
    public ClaimStore open(StoreContext context) {
      link = new SimulatedLink(Simulation.this, process, context);
      return link;
    }

    @Override
    public Set<Capability> capabilities() {
      return Set.of(Capability.SHARING);
    }

    void attempt() {
      if (locks.engine.isClosed()) {
        return;
      }
      int limit = hasQueue ? pick(1, 1, 1, 1, 2, ClaimInfo.SHARED) : 1;
      List<String> names = limit == 1 && random.nextInt(5) == 0 ? NAMES : List.of(pick("a", "b"));
      DistributedLock lock =
          limit == 1 ? locks.lockAll(names) : locks.semaphore(names.get(0), limit);
      long maxHold = random.nextInt(8) == 0 ? 1 + random.nextLong(TTL) : Nanos.FOREVER;
      lock = lock.withMaxHold(Duration.ofNanos(maxHold));
      if (random.nextInt(8) == 0) {
        lock = lock.withMinHold(Duration.ofNanos(Math.min(maxHold, random.nextLong(TTL / 4))));
      }
      long wait = pick(0L, MILLI, random.nextLong(LONGEST_WAIT), LONGEST_WAIT);
      long startedAt = time.elapsed();
      unfinishedAttempts++;
      CompletableFuture<Lease> future = lock.acquireAsync(Duration.ofNanos(wait));
      future.whenComplete(
          (lease, failure) -> {
            unfinishedAttempts--;
            require(
                time.elapsed() - startedAt <= wait + timeout || process.pausedUntil() > startedAt,
                "W3: a wait was overrun by more than the timeout");
            if (lease != null) {
              use(lease, names, limit, maxHold);
            } else {
              checkRefusal(failure, time.elapsed() - startedAt >= wait);
            }
          });
      if (random.nextInt(8) == 0) {
        process.after(random.nextLong(pick(4 * MILLI, TTL)), () -> future.cancel(false));
      }
    }

    private void checkRefusal(Throwable failure, boolean waitedInFull) {
      count(failure.getClass().getSimpleName());
      if (failure instanceof BackendUnavailableException) {
        require(weather != Weather.CALM, "W2: an outage was reported in calm weather");
      }
      if (failure instanceof LockTimeoutException
          || failure instanceof BackendUnavailableException) {
        require(waitedInFull, "W3: gave up early with " + failure);
      } else {
        require(
            failure instanceof CancellationException || locks.engine.isClosed(),
            "W2: unexpected " + failure);
      }
    }

    private void use(Lease lease, List<String> names, int limit, long maxHold) {
      count(lease.token() % 256 == 0 ? "grant" : "hand-off");
      LeaseLedger.Entry entry = ledger.add(lease, names, limit, maxHold);
      lease.onLost(
          cause -> {
            count(cause.name());
            entry.lossReports++;
            require(!lease.isValid(), "L4: a lost lease is valid");
            require(
                weather == Weather.STORM || cause == LossCause.MAX_HOLD,
                "L1, L2: lost as " + cause + " in " + weather);
          });
      long hold = random.nextLong(pick(MILLI, 20 * MILLI, 200 * MILLI, 2 * TTL));
      if (random.nextInt(4) == 0) {
        process.application(random.nextLong(hold + 1), () -> verify(lease));
      }
      process.application(hold, () -> close(entry));
    }

    private void verify(Lease lease) {
      boolean wasDropped = server.dropped(lease.token() / 256);
      try {
        lease.verify();
        require(!wasDropped, "L5: verify passed on a dropped claim");
      } catch (LockLostException lost) {
        require(!lease.isValid(), "L5: verify threw, yet the lease is valid");
      } catch (BackendUnavailableException outage) {
        count("verify outage");
      }
    }

    private void close(LeaseLedger.Entry entry) {
      boolean wasValid = entry.lease.isValid();
      CompletableFuture<Void> closing;
      // Closing several names blocks in real time, so only its async form can be simulated.
      if (entry.names.size() > 1 || random.nextBoolean()) {
        closing = entry.lease.closeAsync();
      } else {
        closing = CompletableFuture.runAsync(entry.lease::close, Runnable::run);
      }
      require(!entry.lease.isValid(), "R1: a closed lease is valid");
      closing.whenComplete(
          (nothing, failure) -> {
            entry.closed = true;
            entry.closeThrew = failure != null;
            require(wasValid || failure != null, "R2: closing a lost lease reported success");
          });
    }
  }
}
