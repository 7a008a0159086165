package dev.holdfast.tck;

import static dev.holdfast.tck.Expect.assertFree;
import static dev.holdfast.tck.Expect.assertRising;
import static dev.holdfast.tck.Expect.throughout;
import static dev.holdfast.tck.Need.TCP;
import static dev.holdfast.tck.Pace.WAITS;
import static dev.holdfast.tck.Stage.MOMENT;
import static dev.holdfast.tck.Stage.NAME;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.holdfast.Election;
import dev.holdfast.Lease;
import dev.holdfast.LockClient;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;

/** Rule E2. */
final class ElectionChecks {
  private ElectionChecks() {}

  /** Leads until it is interrupted, and keeps the lease of each term. */
  private static final class Candidate implements Election.Task {
    final List<Lease> terms = new CopyOnWriteArrayList<>();
    final AtomicInteger endedTerms = new AtomicInteger();

    @Override
    public void lead(Lease lease) throws InterruptedException {
      terms.add(lease);
      try {
        Thread.sleep(Long.MAX_VALUE);
      } finally {
        endedTerms.incrementAndGet();
      }
    }

    Lease awaitTerm(int number) {
      Await.until("term " + number + " begins", () -> terms.size() >= number);
      return terms.get(number - 1);
    }
  }

  @Proves(Rule.E2)
  static void oneLeadsUntilItStopsAndThenTheNext(Stage stage) throws Exception {
    Candidate first = new Candidate();
    Candidate second = new Candidate();
    Election leading = stage.lock().elect(first);
    Lease firstTerm = first.awaitTerm(1);
    Election following = stage.lock().elect(second);
    throughout(MOMENT, () -> assertTrue(leading.isLeader() && !following.isLeader()));
    leading.close();
    assertEquals(1, first.endedTerms.get(), "terms ended when close() returned");
    assertFalse(leading.isLeader());
    assertRising(List.of(firstTerm.token(), second.awaitTerm(1).token()));
    following.close();
    assertFree(stage.lock());
    assertEquals(1, first.terms.size(), "terms of a closed election");
  }

  @Proves(value = Rule.E2, pace = WAITS)
  static void leaderCampaignsAgainAfterALoss(Stage stage) throws Exception {
    Candidate candidate = new Candidate();
    stage.closeLater(stage.lock(stage.tripleTtl()).elect(candidate));
    Lease lost = candidate.awaitTerm(1);
    stage.dropClaims(NAME);
    assertRising(List.of(lost.token(), candidate.awaitTerm(2).token()));
    assertEquals(1, candidate.endedTerms.get(), "terms ended");
  }

  @Proves(value = Rule.E2, pace = WAITS)
  static void taskThatThrowsLeadsAgain(Stage stage) {
    AtomicInteger terms = new AtomicInteger();
    stage.closeLater(
        stage
            .lock()
            .elect(
                lease -> {
                  throw new IOException("term " + terms.incrementAndGet() + " failed");
                }));
    Await.until("a second term begins", () -> terms.get() >= 2);
  }

  @Proves(Rule.E2)
  static void closingTheClientEndsItsCampaign(Stage stage) {
    Candidate candidate = new Candidate();
    LockClient client = stage.client();
    Election election = client.lock(NAME).elect(candidate);
    candidate.awaitTerm(1);
    client.close();
    assertFalse(election.isLeader());
    Await.until("the task is interrupted", () -> candidate.endedTerms.get() == 1);
  }

  @Proves(value = Rule.E2, needs = TCP)
  static void cutOffLeaderStepsDownFirstAndComesBackLater(Stage stage) {
    Relay relay = stage.relay();
    Candidate cutOff = new Candidate();
    Candidate successor = new Candidate();
    Election old =
        stage.closeLater(stage.lockVia(relay, stage.shortTtl(), Stage.IMPATIENT).elect(cutOff));
    cutOff.awaitTerm(1);
    relay.partition();
    Election next = stage.lock().elect(successor);
    Lease between = successor.awaitTerm(1);
    assertFalse(old.isLeader(), "there are two leaders");
    relay.heal();
    next.close();
    assertRising(List.of(between.token(), cutOff.awaitTerm(2).token()));
  }
}
