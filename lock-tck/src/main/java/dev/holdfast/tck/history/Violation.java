package dev.holdfast.tck.history;

import static java.util.stream.Collectors.joining;

import java.util.List;

/** A broken rule of the contract, with the few events that show it. */
record Violation(String rule, String summary, List<?> events) {
  @Override
  public String toString() {
    return rule + ": " + summary + events.stream().map(e -> "\n    " + e).collect(joining());
  }
}
