/**
 * Holdfast on ZooKeeper: each claim is an ephemeral sequential node. A {@code zookeeper://} URL
 * needs nothing from this package; {@link dev.holdfast.zookeeper.ZooKeeperBackend} wraps a Curator
 * client that the application already has.
 */
@NullMarked
package dev.holdfast.zookeeper;

import org.jspecify.annotations.NullMarked;
