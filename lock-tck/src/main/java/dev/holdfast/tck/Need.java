package dev.holdfast.tck;

import dev.holdfast.spi.Capability;

/** What a check needs of the backend or its fixture. */
enum Need {
  TCP(Verdict.NOT_APPLICABLE, "the store is not reached over TCP"),
  RESTART(Verdict.NOT_APPLICABLE, "the store cannot be restarted"),
  CREDENTIALS(Verdict.NOT_APPLICABLE, "the fixture has no URL with wrong credentials"),
  SHARING(Verdict.NOT_DECLARED, "the backend lacks SHARING"),
  FAIRNESS(Verdict.NOT_DECLARED, "the backend lacks FAIRNESS"),
  INSPECTION(Verdict.NOT_DECLARED, "the backend lacks INSPECTION");

  final Verdict ifUnmet;
  final String reason;

  Need(Verdict ifUnmet, String reason) {
    this.ifUnmet = ifUnmet;
    this.reason = reason;
  }

  boolean isMetBy(BackendFixture fixture) {
    return switch (this) {
      case TCP -> fixture.reachedOverTcp();
      case RESTART -> fixture.canRestart();
      case CREDENTIALS -> fixture.urlWithWrongCredentials().isPresent();
      case SHARING -> fixture.capabilities().contains(Capability.SHARING);
      case FAIRNESS -> fixture.capabilities().contains(Capability.FAIRNESS);
      case INSPECTION -> fixture.capabilities().contains(Capability.INSPECTION);
    };
  }
}
