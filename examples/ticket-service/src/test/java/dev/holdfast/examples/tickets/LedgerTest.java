package dev.holdfast.examples.tickets;

import static org.junit.jupiter.api.Assertions.assertThrows;

import org.junit.jupiter.api.Test;
import org.springframework.dao.EmptyResultDataAccessException;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;

class LedgerTest {
  @Test
  void theFenceAdmitsTheNewestTokenAndRefusesAnOlderOne() {
    try (var database = new SingleConnectionDataSource("jdbc:h2:mem:", true)) {
      JdbcClient jdbc = JdbcClient.create(database);
      jdbc.sql("runscript from 'classpath:tickets.sql'").update();
      jdbc.sql("insert into event (id, capacity, stock) values (1, 5, 5)").update();
      Ledger ledger = new Ledger(jdbc, "a");

      ledger.fence(1, Long.MAX_VALUE);
      ledger.fence(1, Long.MAX_VALUE);
      assertThrows(Ledger.StaleTokenException.class, () -> ledger.fence(1, Long.MAX_VALUE - 1));
      assertThrows(EmptyResultDataAccessException.class, () -> ledger.fence(2, 1));
    }
  }
}
