package dev.holdfast.examples.tickets;

import org.springframework.beans.factory.annotation.Value;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Component;

/** The events and sales in the database. */
@Component
class Ledger {
  private final JdbcClient jdbc;
  private final String instance;

  Ledger(JdbcClient jdbc, @Value("${spring.application.name:tickets}") String instance) {
    this.jdbc = jdbc;
    this.instance = instance;
  }

  /**
   * Shuts out all older leases on the event. It must come before the reads: fencing only the write
   * would let an old holder commit between a new holder's read and its write.
   *
   * @throws StaleTokenException if a newer lease has been here
   * @throws org.springframework.dao.EmptyResultDataAccessException if there is no such event
   */
  void fence(long event, long token) {
    String sql = "update event set fence = :token where id = :event and fence <= :token";
    if (jdbc.sql(sql).param("event", event).param("token", token).update() == 0) {
      long newer =
          jdbc.sql("select fence from event where id = ?").param(event).query(Long.class).single();
      throw new StaleTokenException(token, newer);
    }
  }

  int stock(long event) {
    return jdbc.sql("select stock from event where id = ?")
        .param(event)
        .query(Integer.class)
        .single();
  }

  /** Seats go from the highest number down, so the stock is also the next seat. */
  void recordSale(long event, int seat, String buyer, long token) {
    jdbc.sql("update event set stock = ? where id = ?").params(seat - 1, event).update();
    jdbc.sql("insert into sale (event, seat, buyer, token, instance) values (?, ?, ?, ?, ?)")
        .params(event, seat, buyer, token, instance)
        .update();
  }

  /** The database has seen a newer lease than the caller's. */
  static final class StaleTokenException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    StaleTokenException(long token, long newer) {
      super("Token " + token + " is older than " + newer);
    }
  }
}
