package dev.holdfast.examples.tickets;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Scanner;

/**
 * A seller process's connection to the {@link Stock}: a request is a line on standard output, and
 * its answer a line on standard input. {@link Sale} is at the other end.
 */
final class RemoteStock {
  private final Scanner answers = new Scanner(System.in, UTF_8);

  /** Blocks until every seller process is ready. */
  void awaitOpening() {
    ask("ready");
  }

  int read(long token) {
    return Integer.parseInt(ask("read " + token));
  }

  boolean write(long token, int newLeft) {
    return Boolean.parseBoolean(ask("write " + token + " " + newLeft));
  }

  private synchronized String ask(String request) {
    System.out.println(request);
    return answers.nextLine();
  }
}
