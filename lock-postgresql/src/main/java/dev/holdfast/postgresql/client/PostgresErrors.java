package dev.holdfast.postgresql.client;

import dev.holdfast.BackendUnavailableException;
import dev.holdfast.LockConfigurationException;
import dev.holdfast.LockException;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.security.cert.CertificateException;
import java.security.spec.InvalidKeySpecException;
import java.sql.SQLException;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;

/** Tells the driver's outages from refusals, and names the remedy. */
public final class PostgresErrors {
  static final String READ_ONLY = "25006";
  static final String NOT_REPLICATED = "40003";

  /** PgBouncer has one state for all its errors. */
  private static final Pattern POOLER_REFUSAL =
      Pattern.compile("authentication failed|no such (user|database)|unsupported startup|required");

  private PostgresErrors() {}

  /** Tells whether a schema, table or routine is not there. */
  public static boolean isMissingObject(SQLException failure) {
    return Set.of("3F000", "42P01", "42883").contains(state(failure));
  }

  /** Tells whether a statement, or its wait for a standby, was cancelled or timed out. */
  static boolean isCancelled(SQLException failure) {
    return Set.of("57014", NOT_REPLICATED).contains(state(failure));
  }

  /** A standby calls a transaction that may write an unsupported feature. */
  static boolean isStandby(SQLException failure) {
    return Set.of(READ_ONLY, "0A000").contains(state(failure));
  }

  /**
   * Tells whether a failure says nothing good about any connection to that server. Older servers
   * answer a prepared CALL with an internal error for good, once its procedure has been dropped.
   */
  static boolean endsConnection(SQLException failure) {
    return state(failure).matches("|08...|57P..|XX000") || isStandby(failure);
  }

  /** A standby is a wrong address at first. After a primary was reached, it is a failover. */
  public static LockException translate(SQLException failure, boolean everReached) {
    String state = state(failure);
    String said =
        "PostgreSQL: " + String.valueOf(failure.getMessage()).lines().findFirst().orElse("");
    if (isStandby(failure)) {
      String problem = said + ". A standby cannot keep locks: name the primary, or all hosts";
      return everReached
          ? new BackendUnavailableException(problem, failure)
          : new LockConfigurationException(problem, failure);
    }
    if (state.equals("42501") || isMissingObject(failure)) {
      return new LockConfigurationException(
          said
              + ". As a role that may create the schema holdfast, run claims-1.sql from"
              + " lock-postgresql's jar if that has not been done, and the grants at its top",
          failure);
    }
    if (failure.getCause() instanceof InvalidKeySpecException) {
      return new LockConfigurationException(
          said + ". The driver reads few kinds of sslkey: use the options tls, cert and key",
          failure);
    }
    if (state.matches("28...|3D000|08004|42...|22023|2D000")
        || (state.equals("08P01") && POOLER_REFUSAL.matcher(said).find())
        || isTlsRefusal(failure)) {
      return new LockConfigurationException(said, failure);
    }
    String remedy =
        switch (state) {
          case "53300" -> ". Raise max_connections or the role's limit, or use a pooler";
          case "53100" -> ". Free some of the server's disk";
          default -> "";
        };
    return new BackendUnavailableException(said + remedy, failure);
  }

  /** The driver gives a bad certificate, host name or key file the state of a broken link. */
  private static boolean isTlsRefusal(SQLException failure) {
    Throwable root = failure;
    for (; root.getCause() != null; root = root.getCause()) {
      if (root.getCause() instanceof CertificateException) {
        return true;
      }
    }
    StackTraceElement[] stack = failure.getStackTrace();
    return stack.length > 0
        && stack[0].getClassName().startsWith("org.postgresql.ssl.")
        && (!(root instanceof IOException) || root instanceof FileNotFoundException);
  }

  private static String state(SQLException failure) {
    return Objects.requireNonNullElse(failure.getSQLState(), "");
  }
}
