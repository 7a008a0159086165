package dev.holdfast.cli;

import dev.holdfast.ClaimInfo;
import java.time.Instant;
import java.util.List;
import picocli.CommandLine.Option;

/** The choice of output that {@code list} and {@code show} share. */
final class Listing {
  @Option(names = "--json", description = "Prints a JSON array instead of a table.")
  boolean json;

  void print(List<ClaimInfo> claims, String ifEmpty) {
    if (json) {
      Terminal.OUT.println(Claims.json(claims, Instant.now()));
    } else if (claims.isEmpty()) {
      Terminal.say(ifEmpty);
    } else {
      Terminal.OUT.println(Claims.table(claims, Instant.now()));
    }
  }
}
