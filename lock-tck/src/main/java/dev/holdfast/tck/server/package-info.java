/** Real Redis, etcd and ZooKeeper servers for tests, on loopback ports. None needs a driver. */
@NullMarked
package dev.holdfast.tck.server;

import org.jspecify.annotations.NullMarked;
