package dev.holdfast.examples.tickets;

import dev.holdfast.LockException;
import java.util.OptionalInt;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.dao.EmptyResultDataAccessException;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

/** The service's one request, answered with a line of text. */
@RestController
class TicketController {
  private static final Logger LOG = LoggerFactory.getLogger(TicketController.class);

  private final BoxOffice boxOffice;

  TicketController(BoxOffice boxOffice) {
    this.boxOffice = boxOffice;
  }

  @PostMapping("/events/{event}/tickets")
  ResponseEntity<String> buy(@PathVariable long event, @RequestParam String buyer)
      throws InterruptedException {
    OptionalInt seat = boxOffice.sell(event, buyer);
    return seat.isPresent()
        ? answer(HttpStatus.CREATED, "seat " + seat.getAsInt())
        : answer(HttpStatus.GONE, "sold out");
  }

  @ExceptionHandler(EmptyResultDataAccessException.class)
  ResponseEntity<String> noSuchEvent() {
    return answer(HttpStatus.NOT_FOUND, "no such event");
  }

  @ExceptionHandler(Ledger.StaleTokenException.class)
  ResponseEntity<String> fencedOut() {
    return answer(HttpStatus.CONFLICT, "stale token");
  }

  // A lease can be lost during the commit, so this answer does not say that nothing was sold.
  @ExceptionHandler
  ResponseEntity<String> lockFailed(LockException failure) {
    LOG.warn("A purchase failed", failure);
    return answer(HttpStatus.SERVICE_UNAVAILABLE, "outcome unknown");
  }

  private static ResponseEntity<String> answer(HttpStatus status, String line) {
    return ResponseEntity.status(status).body(line + "\n");
  }
}
