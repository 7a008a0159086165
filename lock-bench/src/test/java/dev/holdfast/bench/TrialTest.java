package dev.holdfast.bench;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.holdfast.tck.server.ServerProcess;
import java.time.Duration;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import redis.clients.jedis.UnifiedJedis;

@Timeout(60)
class TrialTest {
  @AutoClose private static final ServerProcess REDIS = Store.REDIS.start();
  @AutoClose private final UnifiedJedis stock = Clients.redis(REDIS.port());

  @Test
  void aLockThatExcludesPasses() throws Exception {
    assertTrue(sellTickets(client -> "memory:one").perSecond() > 0);
  }

  @Test
  void aLockThatDoesNotExcludeFailsTheRun() {
    IllegalStateException failure =
        assertThrows(IllegalStateException.class, () -> sellTickets(client -> "memory:" + client));
    assertTrue(failure.getMessage().startsWith("Exclusion is broken"), failure.getMessage());
  }

  @Test
  void theRatioIsOverTheFastestRivalLibraryNotTheFloor() {
    Results results = new Results();
    results.add(Store.REDIS, Workload.SOLO, Contender.HOLDFAST, rate(500));
    results.add(Store.REDIS, Workload.SOLO, Contender.HOLDFAST, rate(700));
    results.add(Store.REDIS, Workload.SOLO, Contender.REDISSON, rate(100));
    results.add(Store.REDIS, Workload.SOLO, Contender.SPRING_INTEGRATION, rate(200));
    results.add(Store.REDIS, Workload.SOLO, Contender.BARE_SET_NX, rate(900));
    assertEquals(3, results.match(Store.REDIS, Workload.SOLO).orElseThrow().ratio());
    assertTrue(Tables.ratios(results).contains("| solo | 3.00x |"));
    assertTrue(Chart.of(results).contains(">3.00x<"));
  }

  private static Measurement rate(double perSecond) {
    return new Measurement(perSecond, 1, 1, 1, 1);
  }

  private Measurement sellTickets(IntFunction<String> url) throws Exception {
    List<Client> clients = IntStream.range(0, 4).mapToObj(url).map(Clients::holdfast).toList();
    try {
      return new Trial(Workload.TICKETS, clients, stock)
          .run(Duration.ZERO, Duration.ofSeconds(1), () -> 0L);
    } finally {
      for (Client client : clients) {
        client.close();
      }
    }
  }
}
