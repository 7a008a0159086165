/**
 * Everything about locks that is the same on every backend. Not exported. Start at {@code Line}.
 *
 * <p>The classes form layers, and each uses only its own layer and those below. A test holds them
 * to this list:
 *
 * <ol>
 *   <li>Assembly: EngineClient, Engine, EngineContext
 *   <li>What users hold: NamedLock, LockView, ViewCondition, ThreadHolds, Campaigns, Term,
 *       InterruptOnLoss, AsyncCall, BlockingAcquisition, AsyncAcquisition, Acquisition, Listeners,
 *       MultiLease, SingleLease, EngineLease, LockSpec, HoldLimits, NamedJob, JobRun, JobRecords,
 *       StoredJob
 *   <li>One name's state: Lines, Line, PlacementBatch, LocalQueue, ClaimCycle, Turn, Waiter,
 *       Yielder, LeaseState, LeaseEnd
 *   <li>The client's clock: Clock, Renewer, Poller, News, OwnClaims, OwnClaim
 *   <li>The way to the store: Leftovers, Holders, Dispatcher, BackOff, Request, GuardedStore,
 *       Outage
 *   <li>Time, threads and values: ThreadScheduler, TimerThread, WorkerPool, Tasks, Scheduler,
 *       Futures, Caller, StackRoom, Nanos, Errors, LockKey, Settings
 * </ol>
 */
@NullMarked
package dev.holdfast.engine;

import org.jspecify.annotations.NullMarked;
