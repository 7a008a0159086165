package dev.holdfast.postgresql.client;

import java.sql.Connection;
import java.sql.SQLException;

/** Where connections come from. Thread-safe. */
@FunctionalInterface
public interface Source {
  /** What the user has said about others who use the same sessions on the server. */
  enum Sharing {
    NONE,
    UNKNOWN,
    SHARED
  }

  /** Opens or borrows a connection. It may block without limit. */
  Connection connect() throws SQLException;

  /** Tells whether the connections are the application's, which wants them back. */
  default boolean lends() {
    return true;
  }

  /** Tells whether the application or a pooler may use a connection's session too. */
  default Sharing sharing() {
    return Sharing.SHARED;
  }
}
