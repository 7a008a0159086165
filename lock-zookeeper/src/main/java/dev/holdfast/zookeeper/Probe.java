package dev.holdfast.zookeeper;

import dev.holdfast.spi.StoreContext;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.KeeperException.Code;

/** Shows that a client can take locks. It writes, since ZooKeeper accepts any digest password. */
final class Probe {
  private final Driver driver;
  private final Sessions sessions;
  private final Layout layout;
  private final StoreContext context;

  Probe(Driver driver, Sessions sessions, Layout layout, StoreContext context) {
    this.driver = driver;
    this.sessions = sessions;
    this.layout = layout;
    this.context = context;
  }

  List<String> run() {
    Reply<Wire.Created> write = sessions.call(this::createAndDelete);
    if (write.isMissing()) {
      createRoot();
      write = sessions.call(this::createAndDelete);
    }
    // In the empty namespace a client may have rights to single lock nodes only.
    boolean excused = write.code() == Code.NOAUTH && !layout.ownsLockNodes();
    if (!excused && write.code() != Code.NODEEXISTS) {
      write.requireOk();
    }
    Wire wire = sessions.connected(sessions.giveUpAt()).wire();
    sessions.callOn(wire, sessions.giveUpAt(), wire::heartbeat).requireOk();
    long ttlNanos = wire.ttlNanos();
    if (driver.isBorrowed()) {
      sessions.awaitUsableDeadline(wire, sessions.giveUpAt() + ttlNanos / 3);
      return List.of();
    }
    List<String> warnings = new ArrayList<>(clampWarning(TimeUnit.NANOSECONDS.toMillis(ttlNanos)));
    if (wire.acls().credentialsProtectNothing()) {
      warnings.add(
          "The node %s is open to anyone, and so are the locks below it; set its ACL."
              .formatted(layout.root()));
    }
    return warnings;
  }

  private void createAndDelete(Wire wire, Consumer<Reply<Wire.Created>> then) {
    // No encoded name has a tilde.
    String path = layout.underRoot(context.clientId() + "~probe");
    wire.create(
        path,
        Wire.NO_DATA,
        CreateMode.EPHEMERAL,
        created -> {
          Reply<Wire.Created> atRoot = Reply.of(created.code(), layout.root());
          if (created.isOk() || created.isLost() || created.code() == Code.NODEEXISTS) {
            Session session = sessions.latest().orElseThrow();
            session.wire().run(() -> session.deleteOrphan(path, gone -> then.accept(atRoot)));
          } else {
            then.accept(atRoot);
          }
        });
  }

  private void createRoot() {
    Reply<Wire.Created> outcome =
        sessions.call(
            (wire, then) -> {
              List<Reply<Wire.Created>> telling = new ArrayList<>();
              wire.createAll(
                  layout.root(),
                  reply -> {
                    // A missing parent only repeats the failure above it.
                    if (!reply.isMissing() || telling.isEmpty()) {
                      telling.add(reply);
                    }
                    if (reply.path().equals(layout.root())) {
                      then.accept(telling.get(telling.size() - 1));
                    }
                  });
            });
    if (outcome.code() != Code.NODEEXISTS) {
      outcome.requireOk();
    }
  }

  private List<String> clampWarning(long grantedMillis) {
    long askedMillis = context.ttl().toMillis();
    if (grantedMillis == askedMillis || grantedMillis == 0) {
      return List.of();
    }
    String effect =
        grantedMillis < askedMillis
            ? "leases survive shorter pauses; see the server's maxSessionTimeout"
            : "a dead client's locks are freed later; see the server's minSessionTimeout";
    return List.of(
        "ZooKeeper granted a session timeout of %d ms for a ttl of %d ms, so %s."
            .formatted(grantedMillis, askedMillis, effect));
  }
}
