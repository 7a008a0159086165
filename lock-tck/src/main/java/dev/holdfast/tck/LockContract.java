package dev.holdfast.tck;

import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;

/**
 * The lock contract as JUnit Jupiter tests. A backend extends this class and supplies a fixture.
 *
 * <p>Each test's name and failure message start with its rule. The tests run side by side on the
 * kit's own threads, each in its own namespace, with no JUnit configuration; those that restart the
 * store run apart from the rest. Where the JDK has virtual threads, they run on those too. A test
 * that needs an undeclared capability, or TCP from a store without it, is reported as aborted. The
 * run ends by printing a table of the rules.
 */
public abstract class LockContract {
  /** For subclasses. */
  protected LockContract() {}

  /** Starts the store. The kit calls this once, and closes the fixture after the last test. */
  protected abstract BackendFixture startFixture() throws Exception;

  /**
   * Returns the numbers of the rules to test, such as {@code X1}; an empty set means all. Words
   * after a number, as in {@code X1 threads}, choose only the tests whose names start so. By
   * default they come from the system property {@code holdfast.tck.rules}, separated by commas.
   */
  protected Set<String> rules() {
    return Stream.of(System.getProperty("holdfast.tck.rules", "").split(",", -1))
        .filter(rule -> !rule.isBlank())
        .collect(Collectors.toSet());
  }

  /** Starts the run, and returns a test for each check. JUnit calls this and closes the stream. */
  @TestFactory
  public final Stream<DynamicTest> contract() throws Exception {
    List<Check> checks = chosenChecks();
    BackendFixture fixture = startFixture();
    ContractRun run;
    try {
      run = new ContractRun(fixture, checks);
    } catch (RuntimeException unusableFixture) {
      fixture.close();
      throw unusableFixture;
    }
    return run.checks().stream()
        .map(check -> asTest(run, check))
        .onClose(run::close)
        .onClose(fixture::close)
        .onClose(() -> printScorecard(run));
  }

  private List<Check> chosenChecks() {
    List<Check> all = Check.all();
    Set<Check> chosen = new HashSet<>();
    for (String choice : rules()) {
      String[] ruleAndWords = choice.strip().split(" ", 2);
      String start =
          Rule.named(ruleAndWords[0]) + " " + (ruleAndWords.length > 1 ? ruleAndWords[1] : "");
      List<Check> matches = all.stream().filter(check -> check.name().startsWith(start)).toList();
      if (matches.isEmpty()) {
        throw new IllegalArgumentException("No test's name starts with " + start);
      }
      chosen.addAll(matches);
    }
    return all.stream().filter(check -> chosen.isEmpty() || chosen.contains(check)).toList();
  }

  private static DynamicTest asTest(ContractRun run, Check check) {
    return DynamicTest.dynamicTest(
        check.name(),
        () -> {
          Optional<Throwable> thrown = run.outcomeOf(check).thrown();
          if (thrown.isPresent()) {
            throw thrown.get();
          }
        });
  }

  private void printScorecard(ContractRun run) {
    Scorecard scorecard = new Scorecard();
    run.checks().forEach(check -> scorecard.add(check, run.outcomeOf(check).verdict()));
    System.out.println(scorecard.render("The lock contract on " + getClass().getSimpleName()));
  }
}
