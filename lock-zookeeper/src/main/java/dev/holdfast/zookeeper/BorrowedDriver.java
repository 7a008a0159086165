package dev.holdfast.zookeeper;

import java.util.ArrayList;
import java.util.List;
import org.apache.curator.framework.CuratorFramework;
import org.apache.zookeeper.Op;
import org.apache.zookeeper.data.ACL;
import org.apache.zookeeper.proto.CreateRequest;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The application's Curator client. */
final class BorrowedDriver implements Driver {
  private static final Logger log = LoggerFactory.getLogger(BorrowedDriver.class);

  private final CuratorFramework curator;

  BorrowedDriver(CuratorFramework curator) {
    this.curator = curator;
  }

  @Override
  public CuratorFramework curator() {
    return curator;
  }

  @Override
  public String basePath() {
    String namespace = curator.getNamespace();
    return namespace == null || namespace.isEmpty() ? "" : "/" + namespace;
  }

  @Override
  public List<ACL> acl(String path) {
    // Curator does not show its ACL provider, but an operation that it builds carries the answer.
    try {
      Op create = curator.usingNamespace(null).transactionOp().create().forPath(path).get();
      return ((CreateRequest) create.toRequestRecord()).getAcl();
    } catch (Exception e) {
      // The server refuses an empty ACL, which the caller sees as a configuration error.
      log.warn("The Curator client gives no ACL for {}", path, e);
      return new ArrayList<>();
    }
  }

  @Override
  public boolean isBorrowed() {
    return true;
  }

  @Override
  public void explainFailedConnect(long remainingNanos) {
    // How it connects is the application's affair.
  }

  @Override
  public void close() {
    // The application closes it.
  }
}
