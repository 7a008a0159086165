package dev.holdfast.postgresql.client;

import java.lang.reflect.Field;
import java.net.Socket;
import java.util.Optional;
import org.postgresql.core.BaseConnection;
import org.postgresql.core.PGStream;
import org.postgresql.core.QueryExecutorBase;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What needs the driver's private state. On a driver that differs, only speed is lost. */
final class DriverWorkarounds {
  private static final Logger LOG = LoggerFactory.getLogger(DriverWorkarounds.class);

  private DriverWorkarounds() {}

  /**
   * After each notification, pgjdbc waits a millisecond or two for another before it returns any,
   * which is longer than the rest of a hand-over. It means to do so once a second, but in 42.7
   * never notes the time. This puts off its next such wait for good, or makes it due again.
   *
   * @return false if the driver has no such state
   */
  static boolean setWaitsForMore(BaseConnection connection, boolean waits) {
    try {
      Field nextWait = PGStream.class.getDeclaredField("nextStreamAvailableCheckTime");
      nextWait.setAccessible(true);
      nextWait.setLong(stream(connection), waits ? 0 : Long.MAX_VALUE);
      return true;
    } catch (ReflectiveOperationException | RuntimeException otherDriver) {
      LOG.debug("Notifications will come a little late", otherDriver);
      return false;
    }
  }

  /** Returns the connection's socket, only to read its addresses. */
  static Optional<Socket> socket(BaseConnection connection) {
    try {
      return Optional.of(stream(connection).getSocket());
    } catch (ReflectiveOperationException | RuntimeException otherDriver) {
      LOG.debug("Requests will be made as behind a proxy", otherDriver);
      return Optional.empty();
    }
  }

  private static PGStream stream(BaseConnection connection) throws ReflectiveOperationException {
    Field stream = QueryExecutorBase.class.getDeclaredField("pgStream");
    stream.setAccessible(true);
    return (PGStream) stream.get(connection.getQueryExecutor());
  }
}
