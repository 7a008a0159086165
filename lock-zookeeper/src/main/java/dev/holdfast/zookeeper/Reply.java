package dev.holdfast.zookeeper;

import dev.holdfast.BackendUnavailableException;
import dev.holdfast.LockConfigurationException;
import dev.holdfast.LockException;
import java.util.Objects;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.KeeperException.Code;
import org.jspecify.annotations.Nullable;

/** The outcome of a request about a path. Many failures are routine, so they are not exceptions. */
record Reply<T>(Code code, String path, @Nullable T body) {

  static <T> Reply<T> of(Code code, String path) {
    return new Reply<>(code, path, null);
  }

  <U> Reply<U> withoutBody() {
    return of(code, path);
  }

  boolean isOk() {
    return code == Code.OK;
  }

  boolean isMissing() {
    return code == Code.NONODE;
  }

  boolean isOkOrMissing() {
    return isOk() || isMissing();
  }

  /** Tells whether the connection broke, so that a write may or may not have been applied. */
  boolean isLost() {
    return code == Code.CONNECTIONLOSS || code == Code.SESSIONMOVED;
  }

  boolean isExpired() {
    return code == Code.SESSIONEXPIRED;
  }

  T value() {
    requireOk();
    return Objects.requireNonNull(body);
  }

  void requireOk() {
    if (!isOk()) {
      throw failure();
    }
  }

  void requireOkOrMissing() {
    if (!isOkOrMissing()) {
      throw failure();
    }
  }

  LockException failure() {
    KeeperException cause = KeeperException.create(code, path);
    return switch (code) {
      case NOAUTH ->
          new LockConfigurationException(
              "ZooKeeper denies access to " + path + "; check the user, the password and the ACLs",
              cause);
      case AUTHFAILED, SESSIONCLOSEDREQUIRESASLAUTH ->
          new LockConfigurationException("ZooKeeper refuses the client's credentials", cause);
      case INVALIDACL, NOCHILDRENFOREPHEMERALS, EPHEMERALONLOCALSESSION, UNIMPLEMENTED ->
          new LockConfigurationException(
              "ZooKeeper cannot keep locks at " + path + ": " + code, cause);
      default ->
          new BackendUnavailableException(
              "A ZooKeeper request for " + path + " failed: " + code, cause);
    };
  }
}
