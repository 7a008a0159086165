package dev.holdfast.tck;

import static dev.holdfast.tck.Await.PATIENCE;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.holdfast.tck.server.Ports;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class RelayTest {
  private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();

  private final Relay relay = new Relay();
  private final List<Socket> sockets = new ArrayList<>();
  private ServerSocket listener;

  /** Both ends of one connection through the relay. */
  private record Link(Socket client, Socket server) {}

  @BeforeEach
  void listen() throws IOException {
    listener = new ServerSocket(0, 16, LOOPBACK);
  }

  @AfterEach
  void closeAll() throws IOException {
    relay.close();
    listener.close();
    for (Socket socket : sockets) {
      socket.close();
    }
  }

  @Test
  void carriesALargeStreamIntactAndThenItsEnd() throws Exception {
    byte[] bytes = new byte[2_000_000];
    new Random(1).nextBytes(bytes);
    Link link = connect();
    link.client.getOutputStream().write(bytes);
    link.client.shutdownOutput();
    assertArrayEquals(bytes, link.server.getInputStream().readAllBytes());
    assertArrives(link.server, link.client);
  }

  @Test
  void partitionIsSilentAndHealingResetsOnlyConnectionsThatLostBytes() throws Exception {
    Link busy = connect();
    Link idle = connect();
    relay.partition();
    assertWithheld(busy.client, busy.server);
    assertWithheld(busy.server, busy.client);
    relay.heal();
    assertReset(busy.client);
    assertArrives(idle.client, idle.server);
  }

  @Test
  void eachDirectionDropsAlone() throws Exception {
    Link first = connect();
    relay.dropRequests();
    assertWithheld(first.client, first.server);
    assertArrives(first.server, first.client);
    Link second = connect();
    relay.dropReplies();
    assertArrives(second.client, second.server);
    assertWithheld(second.server, second.client);
  }

  @Test
  void streamThatLostBytesNeverCarriesLaterOnes() throws Exception {
    Link link = connect();
    relay.dropRequests();
    assertWithheld(link.client, link.server);
    relay.allowOvertaking();
    send(link.client, 2);
    assertSilent(link.server);
  }

  @Test
  void heldRequestArrivesAfterItsSenderResetAndAfterALaterOne() throws Exception {
    Link early = connect();
    relay.holdRequests();
    assertWithheld(early.client, early.server);
    early.client.setSoLinger(true, 0);
    early.client.close();
    relay.allowOvertaking();
    Link later = connect();
    assertArrives(later.client, later.server);
    assertSilent(early.server);
    relay.heal();
    assertArrayEquals(new byte[] {1}, early.server.getInputStream().readAllBytes());
  }

  @Test
  void heldRepliesArriveInOrder() throws Exception {
    Link link = connect();
    relay.holdReplies();
    assertWithheld(link.server, link.client);
    relay.allowOvertaking();
    send(link.server, 2);
    assertSilent(link.client);
    relay.heal();
    assertArrayEquals(new byte[] {1, 2}, link.client.getInputStream().readNBytes(2));
  }

  @Test
  void bothDirectionsCanBeHeldAtOnce() throws Exception {
    Link link = connect();
    relay.holdBoth();
    assertWithheld(link.client, link.server);
    assertWithheld(link.server, link.client);
    relay.heal();
    assertEquals(1, link.server.getInputStream().read());
    assertEquals(1, link.client.getInputStream().read());
  }

  @Test
  void countedFaultsStrikeAfterTheirLastRequest() throws Exception {
    Link link = connect();
    relay.holdRequestsAfter(1);
    assertArrives(link.client, link.server);
    assertArrives(link.server, link.client);
    assertWithheld(link.client, link.server);
    relay.heal();
    assertEquals(1, link.server.getInputStream().read());
    relay.partitionAfter(1);
    assertArrives(link.client, link.server);
    assertWithheld(link.server, link.client);
    assertEquals(3, relay.requests());
  }

  @Test
  void delayAppliesInEachDirection() throws Exception {
    Link link = connect();
    Duration delay = Duration.ofMillis(50);
    relay.delay(delay);
    long start = System.nanoTime();
    assertArrives(link.client, link.server);
    assertArrives(link.server, link.client);
    assertTrue(System.nanoTime() - start >= 2 * delay.toNanos());
  }

  @Test
  void silencedConnectionStaysSoWhileOthersWork() throws Exception {
    Link oldest = connect();
    Link other = connect();
    assertTrue(relay.silence(0));
    assertFalse(relay.silence(1));
    send(oldest.client, 1);
    assertSilent(oldest.server);
    relay.heal();
    oldest.server.close();
    assertSilent(oldest.client);
    assertArrives(other.client, other.server);
    assertEquals(1, relay.connections());
  }

  @Test
  void refusingResetsOldAndNewConnectionsUntilHealed() throws Exception {
    Link link = connect();
    relay.refuse();
    assertReset(link.client);
    assertReset(link.server);
    assertThrows(SocketException.class, () -> dial(listener).getInputStream().read());
    relay.heal();
    Link later = connect();
    assertArrives(later.client, later.server);
  }

  @Test
  void oneFaultCoversEveryTarget() throws Exception {
    try (ServerSocket second = new ServerSocket(0, 16, LOOPBACK)) {
      List<Link> links = List.of(connect(), connect(second));
      relay.partition();
      for (Link link : links) {
        assertWithheld(link.client, link.server);
      }
    }
  }

  @Test
  void routingReplacesEachHostAndNothingElse() {
    int other = Ports.free();
    String url = "x://me:p@ss@localhost:%d, 127.0.0.1:%d/root?ca=/a:1";
    assertEquals(
        "x://me:p@ss@127.0.0.1:%d,127.0.0.1:%d/root?ca=/a:1"
            .formatted(
                relay.forward("localhost", listener.getLocalPort()),
                relay.forward("127.0.0.1", other)),
        relay.route(url.formatted(listener.getLocalPort(), other)));
    assertThrows(IllegalArgumentException.class, () -> relay.route("x://localhost"));
    assertThrows(IllegalArgumentException.class, () -> relay.route("memory:name"));
  }

  private Link connect() throws IOException {
    return connect(listener);
  }

  private Link connect(ServerSocket target) throws IOException {
    return new Link(dial(target), track(target.accept()));
  }

  private Socket dial(ServerSocket target) throws IOException {
    return track(new Socket(LOOPBACK, relay.forward("127.0.0.1", target.getLocalPort())));
  }

  private Socket track(Socket socket) throws IOException {
    socket.setSoTimeout((int) PATIENCE.toMillis());
    sockets.add(socket);
    return socket;
  }

  private static void send(Socket from, int value) throws IOException {
    from.getOutputStream().write(value);
  }

  private static void assertArrives(Socket from, Socket to) throws IOException {
    send(from, 7);
    assertEquals(7, to.getInputStream().read());
  }

  private void assertWithheld(Socket from, Socket to) throws IOException {
    long before = relay.withheld();
    send(from, 1);
    Await.until("the relay withholds it", () -> relay.withheld() > before);
    assertSilent(to);
  }

  private static void assertSilent(Socket socket) throws IOException {
    socket.setSoTimeout(50);
    assertThrows(SocketTimeoutException.class, () -> socket.getInputStream().read());
    socket.setSoTimeout((int) PATIENCE.toMillis());
  }

  private static void assertReset(Socket socket) {
    Await.until(
        "the connection is reset",
        () -> {
          try {
            send(socket, 0);
            return false;
          } catch (SocketException reset) {
            return true;
          }
        });
  }
}
