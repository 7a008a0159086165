package dev.holdfast.examples.tickets.demo;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.ArrayList;
import java.util.List;

/** Prints as many free loopback ports as its argument says, on one line. */
public final class FreePorts {
  private FreePorts() {}

  public static void main(String[] arguments) throws IOException {
    // All stay open until the last is found, so that no port comes twice.
    List<ServerSocket> sockets = new ArrayList<>();
    for (int i = 0; i < Integer.parseInt(arguments[0]); i++) {
      sockets.add(new ServerSocket(0, 1, InetAddress.getLoopbackAddress()));
    }
    for (ServerSocket socket : sockets) {
      System.out.print(socket.getLocalPort() + " ");
      socket.close();
    }
    System.out.println();
  }
}
