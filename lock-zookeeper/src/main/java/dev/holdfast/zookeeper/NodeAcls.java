package dev.holdfast.zookeeper;

import java.util.List;
import org.apache.zookeeper.ZooDefs;
import org.apache.zookeeper.data.ACL;
import org.jspecify.annotations.Nullable;

/**
 * Picks the ACLs of a session's new nodes. Thread-safe.
 *
 * <p>Inside a namespace they copy its root's. Buckets and lock nodes are shared, so with the
 * creator's ACL one client with another password would shut all others out of them.
 */
final class NodeAcls {
  /** How a server shows a digest to a user without the ADMIN permission. */
  private static final String HIDDEN_DIGEST = ":x";

  private final Driver driver;
  private final Layout layout;
  private volatile @Nullable List<ACL> root;

  NodeAcls(Driver driver, Layout layout) {
    this.driver = driver;
    this.layout = layout;
  }

  boolean awaitsRoot() {
    return root == null && layout.ownsLockNodes() && !driver.isBorrowed();
  }

  /** Takes the root's ACL, or an empty list if the client may not read it. */
  void learnRoot(List<ACL> acl) {
    boolean hidden =
        acl.stream()
            .map(ACL::getId)
            .anyMatch(id -> id.getScheme().equals("digest") && id.getId().endsWith(HIDDEN_DIGEST));
    root = hidden ? List.of() : acl;
  }

  List<ACL> forPath(String path) {
    List<ACL> inherited = root;
    return inherited == null || inherited.isEmpty() || layout.isPermanent(path)
        ? driver.acl(path)
        : inherited;
  }

  /** Tells whether the client has credentials, yet its nodes are open to anyone. */
  boolean credentialsProtectNothing() {
    return ZooDefs.Ids.OPEN_ACL_UNSAFE.equals(root)
        && !ZooDefs.Ids.OPEN_ACL_UNSAFE.equals(driver.acl(layout.root()));
  }
}
