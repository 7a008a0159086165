package dev.holdfast.examples.tickets;

import dev.holdfast.spring.CurrentLease;
import dev.holdfast.spring.Locked;
import java.util.OptionalInt;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Transactional;

/** Sells an event's tickets one at a time, across all instances. */
@Service
class BoxOffice {
  private static final long PAYMENT_MILLIS = 10;

  private final Ledger ledger;

  BoxOffice(Ledger ledger) {
    this.ledger = ledger;
  }

  /** Returns the buyer's seat, or nothing if the event is sold out. */
  @Locked(name = "event", key = "#event", maxWait = "30s")
  @Transactional(rollbackFor = InterruptedException.class)
  public OptionalInt sell(long event, String buyer) throws InterruptedException {
    long token = CurrentLease.get().token();
    ledger.fence(event, token);
    int stock = ledger.stock(event);
    if (stock == 0) {
      return OptionalInt.empty();
    }
    chargeCard();
    ledger.recordSale(event, stock, buyer, token);
    return OptionalInt.of(stock);
  }

  /** Stands for the slow step between reading the stock and writing it. */
  private static void chargeCard() throws InterruptedException {
    Thread.sleep(PAYMENT_MILLIS);
  }
}
