package dev.holdfast.postgresql;

import static java.util.Objects.requireNonNull;

import dev.holdfast.Lease;
import dev.holdfast.postgresql.client.Source;
import dev.holdfast.spi.Backend;
import dev.holdfast.spi.Capability;
import dev.holdfast.spi.ClaimStore;
import dev.holdfast.spi.StoreContext;
import java.sql.Connection;
import java.time.Duration;
import java.util.Set;
import java.util.function.Function;
import javax.sql.DataSource;

/** Locks on PostgreSQL, in the application's own database. Immutable and thread-safe. */
public final class PostgresBackend implements Backend {
  private final Function<StoreContext, Source> sources;

  PostgresBackend(Function<StoreContext, Source> sources) {
    this.sources = sources;
  }

  /**
   * Returns a backend for {@link dev.holdfast.LockClient#builder()} that borrows its connections
   * from this source, and leaves it open. It does no I/O.
   *
   * <p>Connections are borrowed on the client's own threads, so no request joins a caller's
   * transaction, and a routing source must lead every thread to the same database. The client keeps
   * one while it holds or awaits a lock, so that an exhausted pool costs no lease, and a second
   * while it waits.
   */
  public static Backend of(DataSource dataSource) {
    requireNonNull(dataSource, "dataSource");
    return new PostgresBackend(context -> dataSource::getConnection);
  }

  /**
   * Makes a transaction commit only if no later lease on the lock has been granted, not even inside
   * this client. The next lease waits for the transaction, also if this one is closed or lost
   * first. Once the claim has expired, the next in line ends the transaction's session.
   *
   * <p>Call it before the transaction reads what the lock guards, and before any savepoint. For
   * each name of the lease it blocks for one statement on the connection and one request. The
   * transaction can no longer be prepared for a two-phase commit. If this throws, the transaction
   * is aborted, as by a failed statement.
   *
   * @param transaction a connection to the database that keeps the lock, with auto-commit off
   * @throws dev.holdfast.LockLostException if the lease is lost or closed
   * @throws dev.holdfast.BackendUnavailableException if the store does not answer
   * @throws dev.holdfast.LockConfigurationException if the connection is to another database, or if
   *     the locks' role may not end its session
   * @throws IllegalStateException with auto-commit on, or inside a savepoint
   * @throws IllegalArgumentException if the lease is not kept on PostgreSQL
   */
  public static void fence(Connection transaction, Lease lease) {
    Fence.raise(requireNonNull(transaction, "transaction"), requireNonNull(lease, "lease"));
  }

  @Override
  public ClaimStore open(StoreContext context) {
    return new PostgresStore(context, sources.apply(context));
  }

  @Override
  public Set<Capability> capabilities() {
    return Set.of(Capability.SHARING, Capability.FAIRNESS, Capability.INSPECTION);
  }

  /** Returns true: grants and renewals are flushed, whatever {@code synchronous_commit} says. */
  @Override
  public boolean grantsSurviveCrash() {
    return true;
  }

  /** Returns 20 ms, since each hand-over is a flushed commit in the application's database. */
  @Override
  public Duration defaultTurn() {
    return Duration.ofMillis(20);
  }
}
