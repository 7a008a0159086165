package dev.holdfast.redis;

import dev.holdfast.LockException;
import java.util.List;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.CommandArguments;
import redis.clients.jedis.HostAndPort;

/** One idempotent command on its way through the {@link Router}, used by one thread at a time. */
final class Call {
  /** Builds the command; a script's body is sent only when the server lacks it. */
  interface Command {
    CommandArguments build(boolean withBody);
  }

  final Command command;
  final int slot;

  /** The node to ask, if that does not follow from the slot. */
  @Nullable HostAndPort node;

  /** How many replicas are to acknowledge it. */
  int replicas;

  /** Whether to report a migrating slot at once, rather than wait for it. */
  boolean hasMigrationFallback;

  /** Whether sending it twice would blur its answer. */
  boolean avoidsRepeat;

  boolean asking;
  boolean withBody;
  int failedAttempts;
  int redirects;

  /** The engine's clock from before the first attempt. */
  long sentAt;

  /** Whether an attempt that got no answer may have run. */
  boolean repeated;

  /** Whether it failed because its slot is migrating. */
  boolean migrating;

  /** Why the reply must not count, if too few replicas have the write. */
  @Nullable LockException shortfall;

  @Nullable LockException failure;
  Object reply = Wire.NIL;

  private Call(Command command, int slot) {
    this.command = command;
    this.slot = slot;
  }

  static Call script(Script script, int slot, List<String> keys, List<String> arguments) {
    return new Call(withBody -> script.command(withBody, keys, arguments), slot);
  }

  static Call toNode(HostAndPort node, CommandArguments command) {
    Call call = new Call(withBody -> command, 0);
    call.node = node;
    return call;
  }

  /** Returns the reply, or throws the failure. */
  Object result() {
    if (failure != null) {
      throw Replies.rethrown(failure);
    }
    return reply;
  }
}
