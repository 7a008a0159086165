package dev.holdfast.etcd;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.grpc.CallOptions;
import io.grpc.ClientCall;
import io.grpc.ConnectivityState;
import io.grpc.Context;
import io.grpc.Grpc;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** One connection to one member. A failed one is replaced, so gRPC's back-off never applies. */
final class Connection {
  static final String NO_TOKEN = "";

  private static final Metadata.Key<String> TOKEN =
      Metadata.Key.of("token", Metadata.ASCII_STRING_MARSHALLER);
  private static final Metadata.Key<String> REQUIRE_LEADER =
      Metadata.Key.of("hasleader", Metadata.ASCII_STRING_MARSHALLER);

  /** Without this, a host name that stands for several members would always lead to the first. */
  private static final Map<String, ?> ANY_ADDRESS =
      Map.of(
          "loadBalancingConfig", List.of(Map.of("pick_first", Map.of("shuffleAddressList", true))));

  final int member;
  private final ManagedChannel channel;
  private final long timeoutNanos;
  private volatile long answeredAt = System.nanoTime();

  Connection(EtcdUrl url, int member, Duration timeout) {
    this.member = member;
    timeoutNanos = timeout.toNanos();
    channel =
        Grpc.newChannelBuilder("dns:///" + escapeBrackets(url.members.get(member)), url.security)
            .directExecutor()
            .disableServiceConfigLookUp()
            .defaultServiceConfig(ANY_ADDRESS)
            .maxInboundMessageSize(Integer.MAX_VALUE)
            .build();
  }

  private static String escapeBrackets(String hostAndPort) {
    return hostAndPort.replace("[", "%5B").replace("]", "%5D");
  }

  boolean isReady() {
    return channel.getState(false) == ConnectivityState.READY;
  }

  /** Tells whether any request was answered after this {@link System#nanoTime()}. */
  boolean hasAnsweredSince(long time) {
    return answeredAt - time > 0;
  }

  /** Sends one message and takes the first reply, also on a streaming method. */
  <Q, R> CompletableFuture<R> call(MethodDescriptor<Q, R> method, Q request, String token) {
    CompletableFuture<R> reply = new CompletableFuture<>();
    ClientCall<Q, R> call =
        newCall(method, CallOptions.DEFAULT.withDeadlineAfter(timeoutNanos, NANOSECONDS));
    call.start(
        new ClientCall.Listener<>() {
          @Override
          public void onMessage(R message) {
            answeredAt = System.nanoTime();
            reply.complete(message);
          }

          @Override
          public void onClose(Status status, Metadata trailers) {
            if (!reply.isDone()) {
              Status failure =
                  status.isOk() ? Status.UNAVAILABLE.withDescription("no reply") : status;
              reply.completeExceptionally(failure.asRuntimeException());
            }
          }
        },
        headers(token));
    call.request(1);
    call.sendMessage(request);
    call.halfClose();
    return reply;
  }

  /** Makes a call that outlives the caller's gRPC context, as in a handler that was cancelled. */
  <Q, R> ClientCall<Q, R> newCall(MethodDescriptor<Q, R> method, CallOptions options) {
    Context callers = Context.ROOT.attach();
    try {
      return channel.newCall(method, options);
    } finally {
      Context.ROOT.detach(callers);
    }
  }

  /** With these headers, a member that is cut off from its peers refuses instead of hanging. */
  static Metadata headers(String token) {
    Metadata headers = new Metadata();
    headers.put(REQUIRE_LEADER, "true");
    if (!token.equals(NO_TOKEN)) {
      headers.put(TOKEN, token);
    }
    return headers;
  }

  /** Takes no new calls, and lets those in flight finish. */
  void drain() {
    channel.shutdown();
  }

  /** Fails the calls in flight. */
  void close() {
    channel.shutdownNow();
  }
}
