package dev.holdfast.examples.tickets;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import org.junit.jupiter.api.Test;

class StockTest {
  private final Stock stock = new Stock(10);

  @Test
  void refusesAFormerHoldersWriteOnceTheNextHolderHasRead() {
    int seenByFormer = stock.read(1);
    int seenByNext = stock.read(2);

    assertFalse(stock.write(1, seenByFormer - 1));
    assertTrue(stock.write(2, seenByNext - 1));
    assertEquals(1, stock.sold());
    assertEquals(9, stock.read(3));
  }

  @Test
  void showsALostUpdateAsTwoTicketsForOneSeat() {
    assertTrue(stock.write(0, 9));
    assertTrue(stock.write(0, 9));

    assertEquals(2, stock.sold());
    assertEquals(1, stock.seatsSold());
  }
}
