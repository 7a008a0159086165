package dev.holdfast.redis;

import dev.holdfast.LockException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What came of one attempt to send some commands.
 *
 * @param replies one for each command, unless the attempt failed
 * @param acknowledgement the reply to WAIT, if it was sent
 * @param sent whether the server may have run the commands
 * @param interrupted whether the failure came from an interrupt, which closes the socket that a
 *     virtual thread is using, and so says nothing about the server
 */
record Outcome(
    List<Object> replies,
    Object acknowledgement,
    @Nullable LockException failure,
    boolean sent,
    boolean interrupted) {

  static Outcome answered(List<Object> replies, Object acknowledgement) {
    return new Outcome(replies, acknowledgement, null, true, false);
  }

  static Outcome failed(LockException failure, boolean sent, boolean interrupted) {
    return new Outcome(List.of(), Wire.NIL, failure, sent, interrupted);
  }

  /** Returns the part that belongs to some of the commands. */
  Outcome slice(int offset, int count) {
    return failure != null || count == replies.size()
        ? this
        : answered(replies.subList(offset, offset + count), acknowledgement);
  }
}
