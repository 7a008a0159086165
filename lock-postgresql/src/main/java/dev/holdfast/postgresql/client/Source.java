package dev.holdfast.postgresql.client;

import java.sql.Connection;
import java.sql.SQLException;

/** Where connections come from. Thread-safe. */
@FunctionalInterface
public interface Source {
  /** Whether a pooler stands between the client and the server. */
  enum Route {
    DIRECT,
    POOLED,
    UNKNOWN
  }

  /** Opens or borrows a connection. It may block without limit. */
  Connection connect() throws SQLException;

  /** Tells whether the connections are the application's, which wants them back. */
  default boolean lends() {
    return true;
  }

  /** Returns what the user has said about the way to the server. */
  default Route route() {
    return Route.UNKNOWN;
  }
}
