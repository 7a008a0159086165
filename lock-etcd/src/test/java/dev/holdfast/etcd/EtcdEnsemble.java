package dev.holdfast.etcd;

import dev.holdfast.tck.Await;
import dev.holdfast.tck.server.EtcdServer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A real cluster of three members. */
final class EtcdEnsemble extends EtcdFixture {
  private final PeerLinks links = new PeerLinks();
  private final Map<EtcdServer, String> peerUrls = new LinkedHashMap<>();

  EtcdEnsemble() throws IOException {
    super(Stream.generate(() -> new EtcdServer().fromBinary()).limit(3).toList());
    for (EtcdServer member : members) {
      peerUrls.put(member, links.urlFor(member));
    }
    String cluster =
        members.stream()
            .map(m -> m.memberName() + "=" + peerUrls.get(m))
            .collect(Collectors.joining(","));
    for (EtcdServer member : members) {
      member.arguments(
          "--initial-cluster=" + cluster,
          "--initial-advertise-peer-urls=" + peerUrls.get(member),
          "--pre-vote=true");
    }
    members.forEach(EtcdServer::launch);
    members.forEach(EtcdServer::awaitReady);
  }

  /** A new leader adds an election timeout to each lease. */
  @Override
  public Duration slack() {
    return Duration.ofSeconds(2);
  }

  EtcdServer leader() {
    return leaderAmong(members);
  }

  private static EtcdServer leaderAmong(List<EtcdServer> candidates) {
    AtomicReference<EtcdServer> leader = new AtomicReference<>();
    Await.until(
        "there is a leader",
        () -> {
          for (EtcdServer member : candidates) {
            if (metric(member, "etcd_server_is_leader") == 1) {
              leader.set(member);
            }
          }
          return leader.get() != null;
        });
    return leader.get();
  }

  List<EtcdServer> without(EtcdServer member) {
    return members.stream().filter(other -> !other.equals(member)).toList();
  }

  /** Returns a URL whose client talks to this member until it fails. */
  String urlStartingAt(EtcdServer member) {
    return urlOf(Stream.concat(Stream.of(member), without(member).stream()).toList());
  }

  /** Returns the member that gets the most keep-alives, which is where the clients are. */
  EtcdServer busiest() throws IOException {
    String keepAlives = "grpc_server_started_total{grpc_method=\"LeaseKeepAlive\"";
    Map<EtcdServer, Long> before = new HashMap<>();
    for (EtcdServer member : members) {
      before.put(member, metric(member, keepAlives));
    }
    Map<EtcdServer, Long> since = new HashMap<>();
    Await.until(
        "clients have renewed",
        () -> {
          for (EtcdServer member : members) {
            since.put(member, metric(member, keepAlives) - before.get(member));
          }
          return Collections.max(since.values()) >= 3;
        });
    return Collections.max(members, Comparator.comparing(since::get));
  }

  /** Cuts a member off from its peers, not its clients, and waits until both sides know. */
  void isolate(EtcdServer member) throws IOException {
    links.isolate(peerUrls.get(member));
    Await.until("the member has no leader", () -> metric(member, "etcd_server_has_leader") == 0);
    leaderAmong(without(member));
  }

  void heal() {
    links.heal();
    awaitWhole();
  }

  /** Kills a member, and starts it again once the others have a leader. */
  void crash(EtcdServer member) {
    member.kill();
    leaderAmong(without(member));
    member.start();
    awaitWhole();
  }

  private void awaitWhole() {
    for (EtcdServer member : members) {
      Await.until("each member has a leader", () -> metric(member, "etcd_server_has_leader") == 1);
    }
    reconnect();
  }

  @Override
  public void close() {
    super.close();
    try {
      links.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
