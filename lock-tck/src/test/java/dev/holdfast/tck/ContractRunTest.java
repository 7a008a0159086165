package dev.holdfast.tck;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.holdfast.spi.Capability;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

class ContractRunTest {
  /** The memory backend, which does share, behind a fixture that declares nothing. */
  private static final class DeclaresNothing extends MemoryFixture {
    @Override
    public Set<Capability> capabilities() {
      return Set.of();
    }
  }

  @Test
  void ruleWithNoApplicableTestIsNotShownAsPassed() {
    assertTrue(scorecard(new MemoryFixture(), Rule.L6).contains("L6  not applicable"));
  }

  @Test
  void undeclaredRuleIsShownAsSuch() {
    assertTrue(scorecard(new DeclaresNothing(), Rule.W6).contains("W6  not declared"));
  }

  @Test
  void undeclaredFeatureThatIsNotRefusedFails() {
    assertTrue(scorecard(new DeclaresNothing(), Rule.X4).contains("X4  FAILED"));
  }

  @Test
  void missingStoreFailsEveryTestWithItsRule() {
    BackendFixture unusable =
        new MemoryFixture() {
          @Override
          public String url() {
            return "nowhere:";
          }
        };
    try (ContractRun run = new ContractRun(unusable, checksOf(Rule.X2))) {
      assertEquals(2 * Threads.available().size(), run.checks().size());
      for (Check check : run.checks()) {
        String message = run.outcomeOf(check).thrown().orElseThrow().getMessage();
        assertTrue(message.startsWith("Rule X2 ") && message.contains("nowhere"), message);
        assertTrue(check.name().startsWith("X2 "), check.name());
      }
    }
  }

  @Test
  void rulesAreChosenAsPeopleTypeThem() {
    assertEquals(Rule.L3, Rule.named(" l3 "));
    Exception unknown = assertThrows(IllegalArgumentException.class, () -> Rule.named("Z9"));
    assertTrue(unknown.getMessage().contains("'Z9'"), unknown.getMessage());
  }

  private static String scorecard(BackendFixture fixture, Rule rule) {
    Scorecard scorecard = new Scorecard();
    try (ContractRun run = new ContractRun(fixture, checksOf(rule))) {
      run.checks().forEach(check -> scorecard.add(check, run.outcomeOf(check).verdict()));
    }
    return scorecard.render("");
  }

  private static List<Check> checksOf(Rule rule) {
    return Check.all().stream().filter(check -> check.rule() == rule).toList();
  }
}
