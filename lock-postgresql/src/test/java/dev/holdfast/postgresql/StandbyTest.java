package dev.holdfast.postgresql;

import static dev.holdfast.tck.Await.PATIENCE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.holdfast.BackendUnavailableException;
import dev.holdfast.Lease;
import dev.holdfast.LockClient;
import dev.holdfast.LockConfigurationException;
import dev.holdfast.LockLostException;
import dev.holdfast.spi.BackendUrl;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.ClaimState;
import dev.holdfast.spi.ClaimState.Status;
import dev.holdfast.spi.ClaimStore;
import dev.holdfast.spi.JobStore;
import dev.holdfast.tck.Await;
import dev.holdfast.tck.ManualContext;
import java.sql.Connection;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.postgresql.ds.PGSimpleDataSource;

@Tag("long")
@Timeout(300)
class StandbyTest {
  private static final String OPTIONS = "&ttl=5m&timeout=20s";
  private static final String STALLED = "pg_stat_activity WHERE wait_event = 'SyncRep'";

  @Test
  void noGrantIsReportedBeforeASynchronousStandbyHasIt() throws Exception {
    ManualContext context = new ManualContext("n");
    try (PostgresPair pair = new PostgresPair(true);
        ClaimStore store =
            new PostgresProvider().create(BackendUrl.parse(pair.url())).open(context)) {
      store.probe();
      Sql.run(pair.primary, "ALTER DATABASE postgres SET client_min_messages = error");
      Sql.run(
          pair.primary,
          "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name = 'holdfast'");
      pair.standby.stop();
      Claim claim = context.claim("a", 1);

      assertCancellingIsAnOutage(pair, () -> store.place(claim, true));
      // The grant is now visible, but on no standby. So reading it must not report it either.
      assertEquals(1, Sql.count(pair.primary, "holdfast.claims WHERE grant_number > 0"));
      assertCancellingIsAnOutage(pair, () -> store.check(List.of(claim)));
      assertCancellingIsAnOutage(pair, () -> store.verify(claim));
      assertASecondTryWaitsToo(pair, () -> store.place(context.claim("c", 1), false));

      CompletableFuture<ClaimState> answer = stall(pair, () -> store.verify(claim));
      pair.standby.start();
      assertEquals(Status.GRANTED, answer.get().status());
      pair.failOver();
      assertEquals(answer.get().grantNumber(), store.verify(claim).grantNumber());
      assertEquals(Status.ABSENT, store.place(context.claim("a", 1), false).status());
      assertTrue(
          store.place(context.claim("b", 1), false).grantNumber() > answer.get().grantNumber());
    }
  }

  @Test
  void withASynchronousStandbyAReleaseGrantsNothingAndBlocksNoNotification() throws Exception {
    ManualContext context = new ManualContext("n");
    try (PostgresPair pair = new PostgresPair(true);
        ClaimStore store =
            new PostgresProvider().create(BackendUrl.parse(pair.url())).open(context)) {
      List<Claim> queue = Stream.generate(() -> context.claim("a", 1)).limit(3).toList();
      queue.forEach(claim -> store.place(claim, true));
      pair.standby.stop();
      store.remove(queue.get(0));
      assertEquals(0, Sql.count(pair.primary, "holdfast.claims WHERE grant_number > 0"));
      assertCancellingIsAnOutage(pair, () -> store.check(queue.subList(1, 2)));

      CompletableFuture<Boolean> forced = stall(pair, () -> store.evict("a", queue.get(1).id()));
      Sql.run(pair.primary, "SET lock_timeout = '10s'; NOTIFY application");
      pair.standby.start();
      assertTrue(forced.get());
      assertEquals(0, Sql.count(pair.primary, "holdfast.claims WHERE grant_number > 0"));
      assertTrue(context.grants().isEmpty());
    }
  }

  @Test
  void noJobIsReportedAsRecordedBeforeASynchronousStandbyHasIt() throws Exception {
    ManualContext context = new ManualContext("n");
    try (PostgresPair pair = new PostgresPair(true);
        ClaimStore store =
            new PostgresProvider().create(BackendUrl.parse(pair.url())).open(context)) {
      JobStore jobs = store.jobs().orElseThrow();
      Claim claim = context.claim("a", 1);
      store.place(claim, true);
      pair.standby.stop();
      assertCancellingIsAnOutage(pair, () -> jobs.write(claim, "record"));
      store.remove(claim);

      // A reset that is sent again finds no row, and must wait all the same.
      assertCancellingIsAnOutage(pair, Executors.callable(() -> jobs.delete("b", "gone")));

      CompletableFuture<Boolean> again = stall(pair, () -> jobs.write(claim, "record"));
      pair.standby.start();
      assertTrue(again.get());
      pair.failOver();
      assertEquals(Optional.of("record"), jobs.read("a"));
    }
  }

  private static <T> CompletableFuture<T> stall(PostgresPair pair, Callable<T> request) {
    CompletableFuture<T> answer = Database.inBackground(request);
    awaitStall(pair, answer);
    return answer;
  }

  private static void awaitStall(PostgresPair pair, CompletableFuture<?> answer) {
    Await.until(
        "it waits for the standby", () -> answer.isDone() || Sql.count(pair.primary, STALLED) == 1);
    assertFalse(answer.isDone(), "it was answered with no standby");
  }

  private static void assertCancellingIsAnOutage(PostgresPair pair, Callable<?> request)
      throws Exception {
    assertCancellingIsAnOutage(pair, stall(pair, request));
  }

  /** Ending the session makes its commit visible, and the client sends the request again. */
  private static void assertASecondTryWaitsToo(PostgresPair pair, Callable<?> request)
      throws Exception {
    CompletableFuture<?> answer = stall(pair, request);
    Sql.run(pair.primary, "SELECT pg_terminate_backend(pid, 20000) FROM " + STALLED);
    awaitStall(pair, answer);
    assertCancellingIsAnOutage(pair, answer);
  }

  private static void assertCancellingIsAnOutage(PostgresPair pair, CompletableFuture<?> answer)
      throws Exception {
    Sql.run(pair.primary, "SELECT pg_cancel_backend(pid) FROM " + STALLED);
    assertInstanceOf(
        BackendUnavailableException.class,
        assertThrows(ExecutionException.class, answer::get).getCause());
  }

  @Test
  void anAsynchronousStandbyCanLoseALockButTokensRise() throws Exception {
    try (PostgresPair pair = new PostgresPair(false);
        LockClient locks = LockClient.connect(pair.url() + OPTIONS)) {
      assertTrue(locks.status().warnings().toString().contains("No replica is synchronous"));
      Await.until(
          "the standby has the schema",
          () -> Sql.count(pair.standby, "holdfast.numbering WHERE server_start < now()") == 1);
      pair.standby.stop();
      // More than the 32 numbers that a sequence logs ahead.
      for (int i = 0; i < 100; i++) {
        locks.lock("a").acquire(PATIENCE).close();
      }
      Lease lost = locks.lock("a").acquire(PATIENCE);
      pair.failOver();
      try (LockClient rival = LockClient.connect(pair.url() + OPTIONS)) {
        assertTrue(rival.lock("a").tryAcquire().orElseThrow().token() > lost.token());
      }
      assertThrows(LockLostException.class, lost::verify);
    }
  }

  @Test
  void aStandbyIsRefusedForLocksAndForFences() throws Exception {
    try (PostgresPair pair = new PostgresPair(false)) {
      PGSimpleDataSource source = new PGSimpleDataSource();
      source.setUrl(pair.standby.jdbcUrl());
      LockClient.Builder borrowing =
          LockClient.builder().backend(PostgresBackend.of(source)).timeout(PATIENCE);
      assertNamesTheStandby(borrowing);
      try (LockClient locks = LockClient.connect(pair.url() + OPTIONS);
          Connection transaction = source.getConnection()) {
        Await.until(
            "the standby has the schema", () -> Sql.count(pair.standby, "holdfast.formats") == 1);
        assertNamesTheStandby(borrowing);
        assertNamesTheStandby(LockClient.builder().url(pair.standby.url() + "?timeout=20s"));
        transaction.setAutoCommit(false);
        Lease lease = locks.lock("a").acquire(PATIENCE);
        assertThrows(
            LockConfigurationException.class, () -> PostgresBackend.fence(transaction, lease));
      }
    }
  }

  private static void assertNamesTheStandby(LockClient.Builder builder) {
    Exception refusal = assertThrows(LockConfigurationException.class, builder::connect);
    assertTrue(refusal.getMessage().contains("standby"), refusal.getMessage());
  }
}
