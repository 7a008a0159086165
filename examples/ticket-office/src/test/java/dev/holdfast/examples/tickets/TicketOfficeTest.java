package dev.holdfast.examples.tickets;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.time.Duration;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Timeout(180)
class TicketOfficeTest {
  private final ByteArrayOutputStream out = new ByteArrayOutputStream();
  private final ByteArrayOutputStream err = new ByteArrayOutputStream();
  private final PrintStream progress = new PrintStream(out, true, UTF_8);
  private final TicketOffice office = new TicketOffice(progress, new PrintStream(err, true, UTF_8));

  @AfterEach
  void noSellerIsLeft() {
    assertEquals(List.of(), ProcessHandle.current().children().toList());
  }

  @Test
  void oversellsUnderAJvmLockThenSellsExactlyAThousandDespiteAKill() throws Exception {
    assertEquals(0, office.run(), () -> out.toString(UTF_8) + err.toString(UTF_8));

    assertPrinted("JVM-only +1,000 +[0-9,]+ +[1-9][0-9,]* +0 ");
    assertPrinted("killed seller \\d+ while it held the lock.*\\s+seller \\d+ took over");
    assertPrinted("Holdfast +1,000 +1,000 +0 +1 ");
  }

  @ParameterizedTest
  @CsvSource({"1001, 1000", "999, 999", "1000, 999"})
  void failsUnlessEachSeatWasSoldOnce(int sold, int seatsSold) {
    Outcome wrong = new Outcome(sold, seatsSold, 1, Duration.ZERO);

    assertEquals(TicketOffice.SALE_WRONG, office.report(wrong, wrong));
    assertOneErrorLine("WRONG");
  }

  @Test
  void fencingDoesNotHideALockThatLetsTwoIn() {
    // On memory: each process has a store of its own.
    Sale sale = new Sale(Locking.HOLDFAST, "memory:", Duration.ofSeconds(30), progress);

    String message = assertThrows(SaleFailedException.class, sale::run).getMessage();
    assertTrue(message.contains("two sellers held the lock at once"), message);
  }

  @ParameterizedTest
  @CsvSource({"memory:, separate processes", "nonsense, scheme", "mongo://:hunter2@host, mongo"})
  void refusesAUrlItCannotUseInOneLine(String url, String cause) throws Exception {
    assertEquals(TicketOffice.CANNOT_START, office.run(url));
    assertOneErrorLine(cause);
  }

  @Test
  void namesADeadServerInOneLine() throws Exception {
    try (Socket notListening = new Socket()) {
      notListening.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
      String server = "127.0.0.1:" + notListening.getLocalPort();

      assertEquals(TicketOffice.CANNOT_START, office.run("redis://:hunter2@" + server));
      assertOneErrorLine(server);
    }
  }

  private void assertPrinted(String regex) {
    String printed = out.toString(UTF_8);
    assertTrue(Pattern.compile(regex).matcher(printed).find(), printed);
  }

  private void assertOneErrorLine(String cause) {
    String error = err.toString(UTF_8);
    assertEquals(1, error.lines().count(), error);
    assertTrue(error.contains(cause), error);
    assertFalse(error.contains("hunter2"), error);
  }
}
