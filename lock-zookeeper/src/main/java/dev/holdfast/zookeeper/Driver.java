package dev.holdfast.zookeeper;

import java.util.List;
import org.apache.curator.framework.CuratorFramework;
import org.apache.zookeeper.data.ACL;

/** A Curator client and its settings: either made from a URL, or the application's. */
interface Driver {
  /** Returns the client. It replaces expired sessions; requests bypass it and its retries. */
  CuratorFramework curator();

  /** Returns the path under which everything is stored, or the empty text for the top. */
  String basePath();

  /** Returns the ACL for a new node. */
  List<ACL> acl(String path);

  /** Tells whether the session is the application's, and so outlives the lock client. */
  boolean isBorrowed();

  /** Throws {@link dev.holdfast.LockConfigurationException} if a setting prevents connecting. */
  void explainFailedConnect(long remainingNanos);

  /** Closes the client, unless it is borrowed. */
  void close();
}
