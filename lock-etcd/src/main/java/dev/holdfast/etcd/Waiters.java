package dev.holdfast.etcd;

import dev.holdfast.spi.ClaimEvents;
import io.etcd.jetcd.api.KeyValue;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Keeps a watch and a {@link QueueView} on each name that this client waits for. */
final class Waiters implements AutoCloseable {
  /** A contended name soon has a waiter again, and a new watch costs two round trips. */
  private static final Duration LINGER = Duration.ofMillis(500);

  private final Transport transport;
  private final Layout layout;
  private final ClaimEvents events;
  private final Timer timer;
  private final Map<String, Name> names = new ConcurrentHashMap<>();

  Waiters(Transport transport, Layout layout, ClaimEvents events, Timer timer) {
    this.transport = transport;
    this.layout = layout;
    this.events = events;
    this.timer = timer;
  }

  /** Adds a waiter of whose queue only a part was read. */
  void add(OwnClaim claim) {
    update(claim.claim.key(), List.of(claim), QueueView::settle);
  }

  /**
   * Decides claims on one name by a read of its whole queue, and watches for those left waiting.
   */
  void add(List<OwnClaim> claims, List<KeyValue> queue, long revision) {
    update(claims.get(0).claim.key(), claims, view -> view.read(queue, revision));
  }

  /** Marks a claim as gone, and stops waiting for it. */
  void drop(OwnClaim claim) {
    claim.markGone();
    Name name = names.get(claim.claim.key());
    if (name != null) {
      name.change(view -> view.remove(claim));
    }
  }

  private void update(String key, List<OwnClaim> claims, Consumer<QueueView> change) {
    Consumer<QueueView> addAndChange =
        view -> {
          claims.stream().filter(OwnClaim::isWaiting).forEach(view::add);
          change.accept(view);
        };
    Name name;
    do {
      name = names.computeIfAbsent(key, Name::new);
    } while (!name.change(addAndChange));
    name.watch();
  }

  @Override
  public void close() {
    names.values().forEach(Name::close);
  }

  /** Its monitor guards its fields, and is never held while the transport or engine is called. */
  private final class Name {
    private final String key;
    private final QueueView view = new QueueView();
    private @Nullable Listener listener;
    private boolean lingering;
    private boolean usedWhileLingering;
    private boolean closed;

    Name(String key) {
      this.key = key;
    }

    /** Changes the view and tells the news. It returns false if the name was closed meanwhile. */
    boolean change(Consumer<QueueView> change) {
      List<Consumer<ClaimEvents>> news;
      synchronized (this) {
        if (closed) {
          return false;
        }
        change.accept(view);
        news = view.takeNews();
        if (view.hasWaiters()) {
          usedWhileLingering = true;
        } else if (!lingering) {
          linger();
        }
      }
      news.forEach(item -> item.accept(events));
      return true;
    }

    private void linger() {
      usedWhileLingering = false;
      lingering = timer.runAfter(LINGER, this::closeIfIdle);
    }

    private void closeIfIdle() {
      synchronized (this) {
        lingering = false;
        if (view.hasWaiters()) {
          return;
        }
        if (usedWhileLingering) {
          linger();
          return;
        }
        closed = true;
        names.remove(key, this);
      }
      close();
    }

    void close() {
      Listener last;
      synchronized (this) {
        closed = true;
        last = listener;
      }
      if (last != null) {
        last.cancel();
      }
    }

    void watch() {
      Listener fresh;
      synchronized (this) {
        if (listener != null || closed || !view.hasWaiters()) {
          return;
        }
        fresh = new Listener();
        listener = fresh;
      }
      fresh.watch.complete(transport.watch(layout.queue(key), fresh));
    }

    /** One watch. What it says after it has ended is ignored. */
    private final class Listener implements Transport.WatchListener {
      final CompletableFuture<Transport.Watch> watch = new CompletableFuture<>();

      @Override
      public void started(long revision) {
        ifCurrent(view -> view.watchStarted(revision));
      }

      @Override
      public void deleted(List<Transport.Deletion> deletions) {
        ifCurrent(view -> view.deleted(deletions));
      }

      @Override
      public void ended() {
        ifCurrent(
            view -> {
              listener = null;
              view.watchEnded();
              // jetcd would resume it, with a gap, and cannot be closed from its own callback.
              timer.run(this::cancel);
            });
      }

      void cancel() {
        var unused = watch.thenAccept(Transport.Watch::cancel);
      }

      private void ifCurrent(Consumer<QueueView> change) {
        change(
            view -> {
              if (listener == this) {
                change.accept(view);
              }
            });
      }
    }
  }
}
