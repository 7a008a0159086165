package dev.holdfast.spring;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assertions.fail;
import static org.springframework.transaction.annotation.Propagation.NESTED;
import static org.springframework.transaction.annotation.Propagation.NOT_SUPPORTED;
import static org.springframework.transaction.annotation.Propagation.REQUIRES_NEW;

import dev.holdfast.LockLostException;
import dev.holdfast.tck.Await;
import java.time.Duration;
import java.util.Collections;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import javax.sql.DataSource;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Fallback;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.embedded.EmbeddedDatabase;
import org.springframework.jdbc.datasource.embedded.EmbeddedDatabaseBuilder;
import org.springframework.jdbc.datasource.embedded.EmbeddedDatabaseType;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.DefaultTransactionStatus;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

class TransactionTest {
  @AutoClose private TestApp app;
  private Service service;
  private JdbcTemplate jdbc;
  private HookedManager manager;

  static class HookedManager extends DataSourceTransactionManager {
    volatile Runnable duringCommit = () -> {};

    HookedManager(DataSource database) {
      super(database);
    }

    @Override
    protected void doCommit(DefaultTransactionStatus status) {
      duringCommit.run();
      super.doCommit(status);
    }
  }

  static class Database {
    @Bean
    EmbeddedDatabase dataSource() {
      return new EmbeddedDatabaseBuilder()
          .setType(EmbeddedDatabaseType.H2)
          .generateUniqueName(true)
          .build();
    }
  }

  @EnableTransactionManagement
  static class DefaultOrder {}

  @EnableTransactionManagement(order = 0)
  static class TransactionsOutsideLocks {}

  @EnableTransactionManagement
  static class TwoManagers {
    @Bean
    @Fallback
    DataSourceTransactionManager second(DataSource database) {
      return new DataSourceTransactionManager(database);
    }
  }

  static class Service {
    @Locked(name = "a", maxWait = "1m")
    @Transactional
    void both(Runnable body) {
      body.run();
    }

    @Locked(name = "a", maxWait = "1m")
    void locked(Runnable body) {
      body.run();
    }

    @Locked(name = "a", maxWait = "0")
    @Transactional(propagation = REQUIRES_NEW)
    void bothApart(Runnable body) {
      body.run();
    }

    @Locked(name = "a")
    @Transactional(propagation = NOT_SUPPORTED)
    void withoutTransaction() {}

    @Locked(name = "a")
    CompletableFuture<String> stage(CompletableFuture<String> work) {
      return work;
    }

    @Transactional
    void transaction(Runnable body) {
      body.run();
    }

    @Transactional(propagation = REQUIRES_NEW)
    void transactionApart(Runnable body) {
      body.run();
    }

    @Transactional(propagation = NESTED)
    void savepoint(Runnable body) {
      body.run();
    }
  }

  @BeforeEach
  void start() {
    start(DefaultOrder.class);
  }

  private void start(Class<?> order) {
    app = new TestApp().start(order, Database.class, HookedManager.class, Service.class);
    service = app.bean(Service.class);
    manager = app.bean(HookedManager.class);
    jdbc = new JdbcTemplate(app.bean(DataSource.class));
    jdbc.execute("create table counter as select 0 as n");
  }

  @AfterEach
  void nothingStaysHeld() {
    assertFalse(ThreadHolds.anyHeld());
    Await.until("the lock is free", () -> app.isFree("a"));
  }

  private int count() {
    return jdbc.queryForObject("select n from counter", Integer.class);
  }

  private void increment() {
    jdbc.update("update counter set n = ?", count() + 1);
  }

  private void incrementAndLoseTheLock() {
    increment();
    app.takeAway("a");
  }

  private void assertRollsBack(Runnable call) {
    assertThrows(LockLostException.class, call::run);
    assertEquals(0, count());
  }

  private void run(String nesting, Runnable body) {
    switch (nesting) {
      case "same method" -> service.both(body);
      case "caller" -> service.transaction(() -> service.locked(body));
      case "caller and method" -> service.transaction(() -> service.both(body));
      case "savepoint" -> service.transaction(() -> service.savepoint(() -> service.locked(body)));
      case "requires new" -> service.transaction(() -> service.bothApart(body));
      case "template inside" ->
          service.locked(
              () -> new TransactionTemplate(manager).executeWithoutResult(status -> body.run()));
      case "manager that is no bean" ->
          new TransactionTemplate(new DataSourceTransactionManager(jdbc.getDataSource()))
              .executeWithoutResult(status -> service.locked(body));
      default -> throw new IllegalArgumentException(nesting);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"same method", "caller", "caller and method", "savepoint"})
  void noIncrementIsLostDespiteASlowCommit(String nesting) throws Exception {
    manager.duringCommit = () -> LockSupport.parkNanos(Duration.ofMillis(3).toNanos());
    ExecutorService threads = Executors.newFixedThreadPool(8);
    try {
      Callable<Object> call = Executors.callable(() -> run(nesting, this::increment));
      for (Future<Object> done : threads.invokeAll(Collections.nCopies(40, call))) {
        done.get();
      }
    } finally {
      threads.shutdown();
    }
    assertEquals(40, count());
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "same method",
        "caller",
        "caller and method",
        "savepoint",
        "requires new",
        "template inside",
        "manager that is no bean"
      })
  void aLockLostInMidTransactionRollsItBack(String nesting) {
    assertRollsBack(() -> run(nesting, this::incrementAndLoseTheLock));
  }

  @ParameterizedTest
  @ValueSource(strings = {"caller", "manager that is no bean"})
  void aLossInABeforeCommitCallbackRollsBack(String nesting) {
    Runnable body =
        () -> {
          increment();
          loseTheLockBeforeCommit();
        };
    assertRollsBack(() -> run(nesting, body));
  }

  @Test
  void theCheckFollowsCallbacksThatWereRegisteredAfterTheCall() {
    assertRollsBack(
        () ->
            service.transaction(
                () -> {
                  service.locked(this::increment);
                  loseTheLockBeforeCommit();
                }));
  }

  private void loseTheLockBeforeCommit() {
    TransactionSynchronizationManager.registerSynchronization(
        new TransactionSynchronization() {
          @Override
          public void beforeCommit(boolean readOnly) {
            app.takeAway("a");
          }
        });
  }

  @Test
  void aCallerThatSwallowsTheLossStillRollsBack() {
    Runnable loseAndNotice =
        () -> {
          incrementAndLoseTheLock();
          CurrentLease.get().verify();
        };
    assertRollsBack(
        () ->
            service.transaction(
                () -> assertThrows(LockLostException.class, () -> service.locked(loseAndNotice))));
  }

  @Test
  void theLockOutlastsACallThatThrewUntilTheCallerRollsBack() {
    Runnable caller =
        () -> {
          assertThrows(AssertionError.class, () -> service.locked(() -> fail("thrown")));
          assertFalse(app.isFree("a"));
          throw new IllegalStateException();
        };
    assertThrows(IllegalStateException.class, () -> service.transaction(caller));
  }

  @Test
  void aWaiterHoldsNoConnection() throws Exception {
    CompletableFuture<Void> call;
    try (var unused = app.occupy("a")) {
      call = CompletableFuture.runAsync(() -> service.both(this::increment));
      Await.until("the call queues", () -> app.rival.inspect("a").size() == 2);
      String sessions = "select count(*) from information_schema.sessions";
      assertEquals(1, jdbc.queryForObject(sessions, Integer.class));
    }
    call.get();
  }

  @Test
  void callsInOneTransactionShareOneLeaseAndOneCallback() {
    Set<Long> tokens = new HashSet<>();
    service.transaction(
        () -> {
          for (int i = 0; i < 100; i++) {
            service.locked(() -> tokens.add(CurrentLease.get().token()));
          }
          assertFalse(app.isFree("a"));
          assertThrows(IllegalStateException.class, CurrentLease::get);
          assertEquals(
              1,
              TransactionSynchronizationManager.getSynchronizations().stream()
                  .filter(DeferredRelease.class::isInstance)
                  .count());
        });
    assertEquals(1, tokens.size());
  }

  @Test
  void aMethodWithItsOwnTransactionReleasesWhenThatCommits() {
    service.transaction(
        () -> {
          service.bothApart(this::increment);
          assertTrue(app.isFree("a"));
          service.withoutTransaction();
          assertTrue(app.isFree("a"));
        });
    assertEquals(1, count());
  }

  @Test
  void withTwoManagersEvenThatMethodKeepsItsLockForTheCaller() {
    app.close();
    start(TwoManagers.class);
    service.transaction(
        () -> {
          service.bothApart(this::increment);
          assertFalse(app.isFree("a"));
        });
  }

  @Test
  void anInnerTransactionReentersAndDoesNotEndTheOuterHold() {
    AtomicLong token = new AtomicLong();
    service.transaction(
        () -> {
          service.locked(() -> token.set(CurrentLease.get().token()));
          service.bothApart(() -> assertEquals(token.get(), CurrentLease.get().token()));
          service.transactionApart(() -> service.locked(this::increment));
          assertFalse(app.isFree("a"));
        });
  }

  @Test
  void anInnerTransactionVerifiesTheLockThatItReenteredAndNoOther() {
    Runnable outer =
        () -> {
          service.locked(() -> {});
          assertRollsBack(
              () -> service.transactionApart(() -> service.locked(this::incrementAndLoseTheLock)));
          service.transactionApart(this::increment);
        };
    assertThrows(LockLostException.class, () -> service.transaction(outer));
    assertEquals(1, count());
  }

  @Test
  void aLockTakenAfterTheCommitIsReleased() {
    TransactionSynchronization callbacks =
        new TransactionSynchronization() {
          @Override
          public void afterCommit() {
            service.locked(() -> {});
          }

          @Override
          public void afterCompletion(int status) {
            service.bothApart(() -> increment());
          }
        };
    service.transaction(() -> TransactionSynchronizationManager.registerSynchronization(callbacks));
    assertEquals(1, count());
  }

  @Test
  void aStageAndTheCallersTransactionEachKeepTheLock() throws Exception {
    CompletableFuture<String> work = new CompletableFuture<>();
    service.transaction(
        () -> {
          assertEquals("done", service.stage(CompletableFuture.completedFuture("done")).join());
          assertFalse(app.isFree("a"));
          assertFalse(service.stage(work).isDone());
        });
    assertFalse(app.isFree("a"));
    work.complete("done");
  }

  @Test
  void aLossDuringTheCommitIsReportedThoughItCannotRollBack() {
    manager.duringCommit = () -> app.takeAway("a");
    assertThrows(LockLostException.class, () -> service.both(this::increment));
    assertEquals(1, count());
  }

  @Test
  void staysSafeWhenTheApplicationPutsTransactionsOutsideLocks() {
    app.close();
    start(TransactionsOutsideLocks.class);
    assertRollsBack(() -> service.bothApart(this::incrementAndLoseTheLock));
    manager.duringCommit = () -> assertFalse(app.isFree("a"));
    service.bothApart(this::increment);
    assertEquals(1, count());
  }
}
