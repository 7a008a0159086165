package dev.holdfast.etcd;

import static dev.holdfast.etcd.EtcdFixture.WAIT;
import static dev.holdfast.etcd.EtcdFixture.bytes;
import static dev.holdfast.etcd.EtcdFixture.get;
import static dev.holdfast.spi.ClaimState.Status.ABSENT;
import static dev.holdfast.spi.ClaimState.Status.GRANTED;
import static dev.holdfast.spi.ClaimState.Status.WAITING;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.holdfast.BackendUnavailableException;
import dev.holdfast.Lease;
import dev.holdfast.LockClient;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.ClaimState;
import dev.holdfast.tck.Await;
import dev.holdfast.tck.Relay;
import dev.holdfast.tck.server.EtcdServer;
import io.etcd.jetcd.Client;
import io.etcd.jetcd.options.PutOption;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Timeout(120)
class WrappedClientTest {
  private static EtcdFixture etcd;

  @BeforeAll
  static void start() {
    etcd = new EtcdFixture(new EtcdServer().start());
  }

  @AfterAll
  static void stop() {
    etcd.close();
  }

  @Test
  void wrappedClientExcludesAUrlClientAndIsLeftOpen() throws Exception {
    Client jetcd = etcd.jetcd();
    try (LockClient rival = etcd.connect()) {
      try (LockClient locks = wrap(jetcd)) {
        Lease lease = locks.lock("wrapped").acquire();
        lease.verify();
        assertEquals(Optional.empty(), rival.lock("wrapped").tryAcquire());
        assertEquals(rival.inspect("wrapped"), locks.list("wrapped", 10));
      }
      rival.lock("wrapped").tryAcquire().orElseThrow().close();
      assertEquals(0, get(jetcd.getKVClient().get(bytes("anything"))).getCount());
    }
  }

  @Test
  void leaseWithTooManyKeysForOneMessageIsStillRenewed() {
    try (Client jetcd = builder(etcd.server().port()).maxInboundMessageSize(2000).build();
        DirectStore direct = new DirectStore(EtcdBackend.of(jetcd), "holdfast")) {
      List<Claim> claims =
          IntStream.range(0, 10)
              .mapToObj(i -> direct.place("x".repeat(300) + i, 1, GRANTED))
              .toList();
      for (ClaimState state : direct.store.renew(claims.subList(0, 3))) {
        assertEquals(GRANTED, state.status());
        assertTrue(state.deadline().isPresent());
      }
    }
  }

  @ParameterizedTest
  @CsvSource({"holdfast, holdfast/a/", "'', a/"})
  void grantsArePushedAndOrphansDeletedUnderTheClientsOwnNamespace(String namespace, String queue)
      throws Exception {
    try (Client jetcd = builder(etcd.server().port()).namespace(bytes("app")).build();
        DirectStore direct = new DirectStore(EtcdBackend.of(jetcd), namespace)) {
      Claim holder = direct.place("a", 1, GRANTED);
      Claim waiter = direct.place("a", 1, WAITING);
      Await.until("the name is watched", () -> etcd.watches() == 1);
      assertTrue(direct.store.remove(holder));
      Await.until("the grant is pushed", () -> direct.context.grants().containsKey(waiter.id()));
      Await.until("the watch has ended", () -> etcd.watchStreams() == 0);

      String slots = queue + direct.context.clientId() + "_1_0_";
      long lease = get(jetcd.getKVClient().get(bytes(slots + 1))).getKvs().get(0).getLease();
      PutOption onLease = PutOption.builder().withLeaseId(lease).build();
      get(jetcd.getKVClient().put(bytes(slots + 0), bytes(""), onLease));
      assertEquals(GRANTED, direct.store.renew(List.of(waiter)).get(0).status());
      Await.until("the orphan is gone", () -> direct.store.inspect("a").size() == 1);

      get(jetcd.getLeaseClient().revoke(lease));
      assertEquals(ABSENT, direct.store.renew(List.of(waiter)).get(0).status());
      direct.place("a", 1, GRANTED);
    }
  }

  @Test
  void requestThatJetcdSendsAfterTheCallerGaveUpIsUndone() throws Exception {
    try (Relay relay = new Relay();
        Client jetcd = builder(relay.forward("127.0.0.1", etcd.server().port())).build();
        LockClient locks =
            LockClient.builder()
                .backend(EtcdBackend.of(jetcd))
                .ttl(Duration.ofSeconds(10))
                .timeout(Duration.ofSeconds(1))
                .build()) {
      locks.lock("late").acquire(WAIT).close();
      long puts = EtcdFixture.metric(etcd.server(), "etcd_mvcc_put_total");
      relay.holdRequests();
      assertThrows(BackendUnavailableException.class, () -> locks.lock("late").tryAcquire());
      relay.heal();
      Await.until(
          "the claim arrives",
          () -> EtcdFixture.metric(etcd.server(), "etcd_mvcc_put_total") > puts);
      etcd.awaitQueue("late", 0);
      locks.lock("late").acquire(WAIT).close();
    }
  }

  /** The sample of docs/etcd.md. */
  private static LockClient wrap(Client jetcd) {
    LockClient locks = LockClient.builder().backend(EtcdBackend.of(jetcd)).connect();
    return locks;
  }

  private static io.etcd.jetcd.ClientBuilder builder(int port) {
    return Client.builder().endpoints("http://127.0.0.1:" + port);
  }
}
