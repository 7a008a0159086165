package dev.holdfast.tck.history;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.Random;

/**
 * Injects faults one after another, with calm between them. It deals them from a shuffled deck, so
 * that each kind comes up before any comes twice.
 */
final class FaultLane {
  interface Action {
    /** Blocks until the fault is over. Returns false if it found nothing to hit. */
    boolean inject(Node node, Random random) throws Exception;
  }

  record Card(String label, Action action) {}

  private final RunContext context;
  private final Deque<Card> opening;
  private final List<Card> cards;
  private final double longestCalmInTtls;
  private final Random random;
  private final Deque<Card> deck = new ArrayDeque<>();

  /** The {@code opening} faults come first, however short the run. */
  FaultLane(
      RunContext context,
      List<Card> opening,
      List<Card> cards,
      double longestCalmInTtls,
      long seed) {
    this.context = context;
    this.opening = new ArrayDeque<>(opening);
    this.cards = new ArrayList<>(cards);
    this.longestCalmInTtls = longestCalmInTtls;
    this.random = new Random(seed);
  }

  /** Starts faults until {@link System#nanoTime()} passes {@code end}, and waits for the last. */
  void run(Node node, long end) throws InterruptedException {
    while (!opening.isEmpty()) {
      NANOSECONDS.sleep(context.ttlTimes(0.2).toNanos());
      play(opening.remove(), node);
    }
    while (true) {
      long calm = context.ttlTimes(random.nextDouble(0.1, longestCalmInTtls)).toNanos();
      NANOSECONDS.sleep(Math.min(calm, end - System.nanoTime()));
      if (end - System.nanoTime() <= 0) {
        return;
      }
      if (deck.isEmpty()) {
        Collections.shuffle(cards, random);
        deck.addAll(cards);
      }
      play(deck.remove(), node);
    }
  }

  private void play(Card card, Node node) throws InterruptedException {
    try {
      if (card.action().inject(node, new Random(random.nextLong()))) {
        context.tally().fault(card.label());
      }
    } catch (InterruptedException interrupt) {
      throw interrupt;
    } catch (Exception failure) {
      throw new IllegalStateException("Could not inject the fault: " + card.label(), failure);
    }
  }
}
