package dev.holdfast.etcd;

import com.google.protobuf.ByteString;
import io.etcd.jetcd.api.Event;
import io.etcd.jetcd.api.WatchCancelRequest;
import io.etcd.jetcd.api.WatchCreateRequest;
import io.etcd.jetcd.api.WatchGrpc;
import io.etcd.jetcd.api.WatchRequest;
import io.etcd.jetcd.api.WatchResponse;
import io.grpc.CallOptions;
import io.grpc.ClientCall;
import io.grpc.Metadata;
import io.grpc.Status;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/**
 * Many watches on one gRPC stream, so that waiters cannot use up the streams that a server or proxy
 * allows a connection and starve the renewals. The stream ends with its last watch.
 */
final class WatchStream extends ClientCall.Listener<WatchResponse> {
  private final Connection connection;
  private final String token;
  private final ClientCall<WatchRequest, WatchResponse> call;

  /** etcd answers requests to create a watch in order, and only then gives it an id. */
  private final Queue<Entry> starting = new ArrayDeque<>();

  private final Map<Long, Entry> running = new HashMap<>();
  private int wanted;
  private boolean ended;

  WatchStream(Connection connection, String token) {
    this.connection = connection;
    this.token = token;
    call = connection.newCall(WatchGrpc.getWatchMethod(), CallOptions.DEFAULT);
  }

  boolean uses(Connection connection, String token) {
    return this.connection == connection && this.token.equals(token);
  }

  /** Opens the stream with its first watch. */
  synchronized Transport.Watch start(ByteString prefix, Transport.WatchListener listener) {
    Entry entry = new Entry(listener);
    call.start(this, Connection.headers(token));
    call.request(Integer.MAX_VALUE);
    create(prefix);
    return entry;
  }

  /** Adds a watch, or returns null if the stream has ended. */
  synchronized Transport.@Nullable Watch add(ByteString prefix, Transport.WatchListener listener) {
    if (ended) {
      return null;
    }
    Entry entry = new Entry(listener);
    create(prefix);
    return entry;
  }

  /** Names no revision: a past one would wait up to 100 ms for etcd's catch-up, or be compacted. */
  private void create(ByteString prefix) {
    send(
        WatchRequest.newBuilder()
            .setCreateRequest(
                WatchCreateRequest.newBuilder()
                    .setKey(prefix)
                    .setRangeEnd(Ops.endOf(prefix))
                    .addFilters(WatchCreateRequest.FilterType.NOPUT)));
  }

  private void send(WatchRequest.Builder request) {
    if (!ended) {
      call.sendMessage(request.build());
    }
  }

  @Override
  public void onMessage(WatchResponse response) {
    Transport.WatchListener listener = route(response);
    if (listener == null) {
      return;
    }
    if (response.getCanceled()) {
      listener.ended();
    } else if (response.getCreated()) {
      listener.started(response.getHeader().getRevision());
    } else {
      List<Transport.Deletion> deletions = new ArrayList<>(response.getEventsCount());
      for (Event event : response.getEventsList()) {
        deletions.add(
            new Transport.Deletion(event.getKv().getKey(), event.getKv().getModRevision()));
      }
      listener.deleted(deletions);
    }
  }

  private synchronized Transport.@Nullable WatchListener route(WatchResponse response) {
    Entry entry = response.getCreated() ? starting.poll() : running.get(response.getWatchId());
    if (entry == null) {
      return null;
    }
    boolean wasWanted = !entry.cancelled;
    if (response.getCanceled()) {
      entry.cancel();
    } else if (response.getCreated()) {
      entry.created(response.getWatchId());
    }
    return wasWanted ? entry.listener : null;
  }

  @Override
  public void onClose(Status status, Metadata trailers) {
    List<Entry> broken = new ArrayList<>();
    synchronized (this) {
      ended = true;
      broken.addAll(starting);
      broken.addAll(running.values());
      broken.removeIf(entry -> entry.cancelled);
      starting.clear();
      running.clear();
    }
    broken.forEach(entry -> entry.listener.ended());
  }

  private final class Entry implements Transport.Watch {
    private static final long NO_ID = -1;

    private final Transport.WatchListener listener;
    private long id = NO_ID;
    private boolean cancelled;

    Entry(Transport.WatchListener listener) {
      this.listener = listener;
      starting.add(this);
      wanted++;
    }

    void created(long id) {
      this.id = id;
      running.put(id, this);
      if (cancelled) {
        cancelOnServer();
      }
    }

    @Override
    public void cancel() {
      synchronized (WatchStream.this) {
        if (cancelled || ended) {
          return;
        }
        cancelled = true;
        if (--wanted == 0) {
          ended = true;
          call.cancel("no watch is left", null);
        } else if (id != NO_ID) {
          cancelOnServer();
        }
      }
    }

    private void cancelOnServer() {
      running.remove(id);
      send(
          WatchRequest.newBuilder()
              .setCancelRequest(WatchCancelRequest.newBuilder().setWatchId(id)));
    }
  }
}
