package dev.holdfast.etcd;

import dev.holdfast.LockConfigurationException;
import dev.holdfast.spi.StoreContext;
import io.etcd.jetcd.api.LeaseGrpc;
import io.etcd.jetcd.api.LeaseKeepAliveRequest;
import io.grpc.Status;
import io.grpc.TlsChannelCredentials;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Keeps one working connection to the cluster.
 *
 * <p>gRPC's own balancing would send a share of the requests to a member that is silent or cut off,
 * and its back-off outlasts a lease. Here, once a request fails or is overdue, the connection races
 * new ones to each member in turn, and the first that reaches the leader is kept. The old
 * connection starts first, so one that is merely slow wins and loses no request.
 *
 * <p>All state but {@link #trusted} belongs to the timer's thread.
 */
final class Members implements AutoCloseable {
  /** Only the leader can answer a keep-alive. This one names no lease and needs no permission. */
  private static final LeaseKeepAliveRequest PING = LeaseKeepAliveRequest.getDefaultInstance();

  private static final int LONGEST_STAGGER = 3;

  private final EtcdUrl url;
  private final Timer timer;
  private final Duration timeout;
  private final Duration patience;

  private final Set<Connection> draining = new HashSet<>();
  private volatile @Nullable Connection trusted;
  private @Nullable Connection current;
  private @Nullable Race race;
  private int nextMember;
  private boolean closed;

  Members(EtcdUrl url, StoreContext context, Timer timer) {
    this.url = url;
    this.timer = timer;
    timeout = context.timeout();
    patience = TimeLimit.patience(context);
    // A channel does not connect until it is used. Making one now finds a bad host or CA file, and
    // keeps the loading of gRPC and Netty out of the first request's time.
    for (int member = 0; member < url.members.size(); member++) {
      try {
        new Connection(url, member, timeout).close();
      } catch (RuntimeException unusable) {
        throw new LockConfigurationException(
            "Cannot use the etcd host %s%s: %s"
                .formatted(
                    url.members.get(member),
                    url.security instanceof TlsChannelCredentials ? " with this ca file" : "",
                    unusable.getMessage()),
            unusable);
      }
    }
  }

  /** Returns the connection if one is known to work. */
  @Nullable Connection connectionNow() {
    Connection connection = trusted;
    return connection != null && connection.isReady() ? connection : null;
  }

  /** Returns a working connection, looking for one if need be. */
  CompletableFuture<Connection> connection() {
    Connection connection = connectionNow();
    if (connection != null) {
      return CompletableFuture.completedFuture(connection);
    }
    CompletableFuture<Connection> request = new CompletableFuture<>();
    if (!timer.run(() -> serve(request))) {
      request.completeExceptionally(closedError());
    }
    return request;
  }

  /** Reports an outage. New requests wait until some connection has proved itself. */
  void failed(Connection connection, Throwable failure) {
    if (trusted == connection) {
      trusted = null;
    }
    // A member can answer pings and still sit on requests, as when its disk hangs.
    if (Errors.isTimeout(failure)) {
      timer.run(() -> discard(connection));
    }
  }

  /** Puts the connection to the test, while requests go on using it. */
  void doubt() {
    timer.run(
        () -> {
          if (race == null && current != null) {
            startRace(List.of());
          }
        });
  }

  private void serve(CompletableFuture<Connection> request) {
    Connection connection = connectionNow();
    if (closed) {
      request.completeExceptionally(closedError());
    } else if (connection != null) {
      request.complete(connection);
    } else if (race == null) {
      startRace(List.of(request));
    } else {
      race.latecomers.add(request);
    }
  }

  private void startRace(List<CompletableFuture<Connection>> requests) {
    Race started = new Race(requests);
    race = started;
    started.start();
  }

  private void discard(Connection connection) {
    if (current == connection) {
      current = null;
      trusted = null;
    }
    connection.close();
  }

  /** A server or proxy that ends a connection in good order still answers what it has taken. */
  private void drain(Connection connection) {
    current = null;
    trusted = null;
    connection.drain();
    draining.add(connection);
    timer.runAfter(
        timeout,
        () -> {
          draining.remove(connection);
          connection.close();
        });
  }

  private static Throwable closedError() {
    return Status.UNAVAILABLE.withDescription("the client is closed").asRuntimeException();
  }

  @Override
  public void close() {
    timer.run(
        () -> {
          closed = true;
          draining.forEach(Connection::close);
          if (race != null) {
            race.lose(closedError());
          }
          if (current != null) {
            discard(current);
          }
        });
  }

  /** One search for a member that answers. It ends when all have failed, or after the timeout. */
  private final class Race {
    private final List<CompletableFuture<Connection>> requests;

    /** A failure may be older than these requests, so they get a race of their own after it. */
    private final List<CompletableFuture<Connection>> latecomers = new ArrayList<>();

    private final Set<Connection> runners = new HashSet<>();
    private final BitSet failedMembers = new BitSet();
    private final @Nullable Connection incumbent = current;
    private @Nullable Throwable cause;
    private final long startedAt = System.nanoTime();
    private int opened;

    Race(List<CompletableFuture<Connection>> requests) {
      this.requests = requests;
    }

    void start() {
      timer.runAfter(timeout, this::expire);
      if (incumbent != null && incumbent.isReady()) {
        enter(incumbent);
      } else {
        if (incumbent != null) {
          drain(incumbent);
        }
        openNext();
      }
    }

    private void openNext() {
      int member = nextMember;
      nextMember = (member + 1) % url.members.size();
      opened++;
      enter(new Connection(url, member, timeout));
    }

    private void enter(Connection runner) {
      runners.add(runner);
      var unused =
          runner
              .call(LeaseGrpc.getLeaseKeepAliveMethod(), PING, Connection.NO_TOKEN)
              .whenComplete((reply, failure) -> timer.run(() -> finished(runner, failure)));
      int openedSoFar = opened;
      int round = Math.min(1 + opened / url.members.size(), LONGEST_STAGGER);
      timer.runAfter(
          patience.multipliedBy(round),
          () -> {
            if (race == this && opened == openedSoFar) {
              takeNextStep();
            }
          });
    }

    private void takeNextStep() {
      // More connections would only add to the load of a server or client that is busy.
      if (incumbent != null && incumbent.hasAnsweredSince(startedAt) && runners.remove(incumbent)) {
        win(incumbent);
      } else {
        openNext();
      }
    }

    private void finished(Connection runner, @Nullable Throwable failure) {
      if (race != this) {
        return;
      }
      runners.remove(runner);
      if (failure == null || !Errors.isOutage(failure)) {
        win(runner);
        return;
      }
      discard(runner);
      if (cause == null || !Errors.isTlsRefusal(cause)) {
        cause = failure;
      }
      if (runner != incumbent) {
        failedMembers.set(runner.member);
      }
      if (failedMembers.cardinality() == url.members.size()) {
        lose(cause);
      } else if (opened < url.members.size()) {
        openNext();
      }
    }

    private void expire() {
      if (race == this) {
        String silence = "no answer from " + String.join(", ", url.members);
        lose(
            cause != null
                ? cause
                : Status.UNAVAILABLE.withDescription(silence).asRuntimeException());
      }
    }

    private void win(Connection winner) {
      race = null;
      current = winner;
      trusted = winner;
      nextMember = (winner.member + 1) % url.members.size();
      runners.forEach(Connection::close);
      requests.forEach(request -> request.complete(winner));
      latecomers.forEach(request -> request.complete(winner));
    }

    void lose(Throwable failure) {
      race = null;
      runners.forEach(Members.this::discard);
      requests.forEach(request -> request.completeExceptionally(failure));
      if (closed) {
        latecomers.forEach(request -> request.completeExceptionally(failure));
      } else if (!latecomers.isEmpty()) {
        startRace(latecomers);
      }
    }
  }
}
