package dev.holdfast.tck.broken;

import static java.util.stream.Collectors.toSet;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import dev.holdfast.tck.BackendFixture;
import dev.holdfast.tck.LockContract;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.opentest4j.TestAbortedException;

/**
 * Tests the kit: it must fail each broken backend under the right rule, and pass the correct one.
 */
class BrokenBackendsTest {
  @Test
  void theCorrectBackendPassesEveryRuleThatAFlawBreaks() throws Exception {
    Set<String> rules = Stream.of(Flaw.values()).map(flaw -> flaw.rule).collect(toSet());
    assertEquals(List.of(), failures(TutorialFixture::correct, rules));
  }

  @TestFactory
  List<DynamicTest> eachFlawIsCaught() {
    System.out.println("The next tables are of deliberately broken backends, which must fail.");
    ExecutorService threads = Executors.newCachedThreadPool();
    List<DynamicTest> tests = new ArrayList<>();
    for (Flaw flaw : Flaw.values()) {
      Future<List<String>> failures =
          threads.submit(
              () ->
                  failures(() -> TutorialFixture.with(flaw), Set.of(flaw.rule + " " + flaw.check)));
      tests.add(
          dynamicTest(flaw + " fails " + flaw.rule, () -> assertCaught(flaw, failures.get())));
    }
    threads.shutdown();
    return tests;
  }

  private static void assertCaught(Flaw flaw, List<String> failures) {
    String check = '"' + flaw.rule + " " + flaw.check;
    assertTrue(
        failures.stream()
            .anyMatch(text -> text.startsWith("Rule " + flaw.rule) && text.contains(check)),
        () -> flaw + " slipped past " + check + "\"; the failures were " + failures);
  }

  /** Runs the contract as JUnit would, and returns the messages of the tests that fail. */
  private static List<String> failures(Supplier<BackendFixture> fixture, Set<String> rules)
      throws Exception {
    List<String> failures = new ArrayList<>();
    try (Stream<DynamicTest> tests = new TutorialContract(fixture, rules).contract()) {
      for (DynamicTest test : tests.toList()) {
        try {
          test.getExecutable().execute();
        } catch (TestAbortedException notDeclared) {
          // Neither a pass nor a failure.
        } catch (Throwable failure) {
          failures.add(String.valueOf(failure.getMessage()));
        }
      }
    }
    return failures;
  }

  /** Private, so that JUnit does not run it by itself. */
  private static final class TutorialContract extends LockContract {
    private final Supplier<BackendFixture> fixture;
    private final Set<String> rules;

    TutorialContract(Supplier<BackendFixture> fixture, Set<String> rules) {
      this.fixture = fixture;
      this.rules = rules;
    }

    @Override
    protected BackendFixture startFixture() {
      return fixture.get();
    }

    @Override
    protected Set<String> rules() {
      return rules;
    }
  }
}
