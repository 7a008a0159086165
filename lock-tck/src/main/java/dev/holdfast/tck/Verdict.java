package dev.holdfast.tck;

/** How a check ended, or what a run says about a rule. */
enum Verdict {
  FAILED("FAILED"),
  PASSED("passed"),
  NOT_DECLARED("not declared"),
  NOT_APPLICABLE("not applicable");

  final String label;

  Verdict(String label) {
    this.label = label;
  }
}
