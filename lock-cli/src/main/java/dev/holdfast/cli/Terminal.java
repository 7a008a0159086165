package dev.holdfast.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.PrintWriter;
import java.util.HexFormat;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Output, always in UTF-8, and the escaping that keeps others' text from steering a terminal. */
final class Terminal {
  static final PrintWriter OUT = new PrintWriter(System.out, true, UTF_8);
  static final PrintWriter ERR = new PrintWriter(System.err, true, UTF_8);

  /** Controls, with the 8-bit ones; invisible and direction marks; line breaks; half characters. */
  private static final Pattern UNPRINTABLE =
      Pattern.compile("[\\p{Cc}\\p{Cf}\\p{Zl}\\p{Zp}\\p{Cs}]");

  private Terminal() {}

  /** Writes one line of our own to standard error. */
  static void say(String message) {
    ERR.println("holdfast: " + escape(message));
  }

  /** As {@link #say}, for a thread with a deadline: a full pipe or Ctrl-S blocks a write. */
  static void sayWithoutBlocking(String message) {
    new Thread(() -> say(message), "holdfast-message").start();
  }

  /** Replaces each unprintable character with its escape as JSON writes it. */
  static String escape(String text) {
    return UNPRINTABLE
        .matcher(text)
        .replaceAll(found -> Matcher.quoteReplacement(escapeAll(found.group())));
  }

  private static String escapeAll(String text) {
    StringBuilder escaped = new StringBuilder();
    for (int i = 0; i < text.length(); i++) {
      escaped.append("\\u").append(HexFormat.of().toHexDigits(text.charAt(i)));
    }
    return escaped.toString();
  }

  /** Tells whether standard error is a terminal, where a person reads it. */
  static boolean isWatched() {
    return Libc.INSTANCE.map(libc -> libc.isatty(Libc.STDERR) == 1).orElse(false);
  }
}
