package dev.holdfast.examples.tickets.demo;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;

class AuditTest {
  @AutoClose
  private final SingleConnectionDataSource database =
      new SingleConnectionDataSource("jdbc:h2:mem:", true);

  private final JdbcTemplate jdbc = new JdbcTemplate(database);
  private final Map<String, String> answers =
      new HashMap<>(Map.of("ann", "seat 2", "bo", "502 Bad Gateway", "cy", "sold out"));

  @BeforeEach
  void sellOut() {
    Database.create(jdbc, 2);
    jdbc.update("update event set stock = 0");
    jdbc.update("insert into sale values (1, 2, 'ann', 1, 'a'), (1, 1, 'bo', 2, 'b')");
  }

  @Test
  void aSaleWhoseAnswerWasLostIsNoFault() {
    assertEquals(List.of(), new Audit(jdbc, answers).faults());
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          update sale set seat = 2                 | 2 sales share 1 seats
          update event set capacity = 3            | 0 in stock and 2 sales do not make 3
          update event set capacity = 3, stock = 1 | the stock ended at 1 with buyers to spare
          update sale set instance = 'a'           | fewer than two instances sold tickets
          """)
  void findsAWrongDatabase(String damage, String fault) {
    jdbc.update(damage);
    assertEquals(List.of(fault), new Audit(jdbc, answers).faults());
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          cy | seat 2      | 2 buyers were given a seat, and 1 have it
          bo | sold out    | a buyer who was turned away has a seat
          cy | stale token | 1 purchases reached the database with a stale token
          """)
  void findsAWrongAnswer(String buyer, String answer, String fault) {
    answers.put(buyer, answer);
    assertEquals(List.of(fault), new Audit(jdbc, answers).faults());
  }
}
