package dev.holdfast.etcd;

import com.google.common.base.Throwables;
import com.google.common.collect.Lists;
import dev.holdfast.BackendUnavailableException;
import dev.holdfast.LockConfigurationException;
import dev.holdfast.LockException;
import io.grpc.Status;
import java.nio.channels.ClosedChannelException;
import java.security.cert.CertificateException;
import java.util.Objects;
import javax.net.ssl.SSLException;

/** Reads etcd's errors, which often differ only in their text. */
final class Errors {
  private Errors() {}

  /** Returns the error that the SPI asks for. */
  static LockException translate(Throwable failure) {
    Status status = statusOf(failure);
    Throwable root = Throwables.getRootCause(failure);
    String reason =
        status.getCause() == null && status.getDescription() != null
            ? status.getDescription()
            : Objects.requireNonNullElse(root.getMessage(), root.toString());
    if (isTlsRefusal(failure)) {
      return new LockConfigurationException(
          "TLS with etcd failed; check the options tls and ca, and the host name: " + reason,
          failure);
    }
    if (isRefusal(status)) {
      return new LockConfigurationException(
          "etcd refused this client; check its user, password and permissions: " + reason, failure);
    }
    if (isHangUp(root) || says(status, "Network closed")) {
      // A server that expects another protocol hangs up, just as one that is going down does.
      reason = "the connection was closed; if it always is, check that tls matches the server";
    }
    return new BackendUnavailableException("etcd is unavailable: " + reason, failure);
  }

  /** By what was unread when the server closed, that shows as an end, a reset or a broken pipe. */
  private static boolean isHangUp(Throwable root) {
    String text = String.valueOf(root.getMessage());
    return root instanceof ClosedChannelException
        || text.contains("Connection reset")
        || text.contains("Broken pipe");
  }

  /** Tells whether the member or the way to it failed, so that another member may do better. */
  static boolean isOutage(Throwable failure) {
    Status status = statusOf(failure);
    return switch (status.getCode()) {
      case UNAVAILABLE, DEADLINE_EXCEEDED, CANCELLED, INTERNAL -> true;
      case UNKNOWN -> !needsLogin(failure);
      default -> isUnfitMember(failure);
    };
  }

  /** Tells whether etcd turned a request down for what it asked, and so applied none of it. */
  static boolean isRejection(Throwable failure) {
    Status status = statusOf(failure);
    return switch (status.getCode()) {
      case PERMISSION_DENIED, NOT_FOUND -> true;
      case INVALID_ARGUMENT -> !isRefusal(status) && !needsLogin(failure);
      default -> false;
    };
  }

  static boolean isTimeout(Throwable failure) {
    return statusOf(failure).getCode() == Status.Code.DEADLINE_EXCEEDED;
  }

  static boolean isPermissionDenied(Throwable failure) {
    return statusOf(failure).getCode() == Status.Code.PERMISSION_DENIED;
  }

  /** Tells whether a host said, before it proposed anything, that it cannot serve. */
  static boolean isUnfitMember(Throwable failure) {
    Status status = statusOf(failure);
    return status.getCode() == Status.Code.UNIMPLEMENTED
        || says(status, "etcdserver: no leader")
        || says(status, "not supported for learner");
  }

  static boolean isNoSpace(Throwable failure) {
    return says(statusOf(failure), "database space exceeded");
  }

  static boolean isLeaseGone(Throwable failure) {
    return says(statusOf(failure), "lease not found");
  }

  static boolean isAuthOff(Throwable failure) {
    return says(statusOf(failure), "authentication is not enabled");
  }

  /** Tells whether the request was refused for a token that is missing, expired or outdated. */
  static boolean needsLogin(Throwable failure) {
    Status status = statusOf(failure);
    return says(status, "invalid auth token")
        || says(status, "user name is empty")
        || says(status, "revision of auth store is old")
        || says(status, "revision in header is old");
  }

  static boolean isTlsRefusal(Throwable failure) {
    for (Throwable cause : Throwables.getCausalChain(failure)) {
      String text = String.valueOf(cause.getMessage());
      if (cause instanceof CertificateException
          || (cause instanceof SSLException
              && (text.contains("not an SSL/TLS record")
                  || text.contains("bad_certificate")
                  || text.contains("certificate_required")))) {
        return true;
      }
    }
    return false;
  }

  private static boolean isRefusal(Status status) {
    return status.getCode() == Status.Code.PERMISSION_DENIED
        || says(status, "authentication failed")
        || says(status, "user name is empty");
  }

  /** Takes the innermost status, since jetcd reports even an outage during login as a refusal. */
  private static Status statusOf(Throwable failure) {
    for (Throwable cause : Lists.reverse(Throwables.getCausalChain(failure))) {
      if (cause instanceof io.grpc.StatusRuntimeException withStatus) {
        return withStatus.getStatus();
      }
    }
    return Status.UNKNOWN.withDescription(Throwables.getRootCause(failure).getMessage());
  }

  private static boolean says(Status status, String text) {
    String description = status.getDescription();
    return description != null && description.contains(text);
  }
}
