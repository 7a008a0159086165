package dev.holdfast.etcd;

import io.etcd.jetcd.api.AuthGrpc;
import io.etcd.jetcd.api.AuthenticateRequest;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** A client's auth token. Concurrent requests share one login, which is slow by design. */
final class Login {
  private static final CompletableFuture<String> ANONYMOUS =
      CompletableFuture.completedFuture(Connection.NO_TOKEN);

  private final @Nullable AuthenticateRequest request;
  private final AtomicReference<@Nullable CompletableFuture<String>> token =
      new AtomicReference<>();

  Login(EtcdUrl url) {
    request =
        url.user
            .map(
                user ->
                    AuthenticateRequest.newBuilder()
                        .setName(user)
                        .setPassword(url.password)
                        .build())
            .orElse(null);
  }

  /** Returns the token, logging in on this connection if there is none. */
  CompletableFuture<String> token(Connection connection) {
    if (request == null) {
      return ANONYMOUS;
    }
    CompletableFuture<String> fresh = new CompletableFuture<>();
    CompletableFuture<String> known = token.compareAndExchange(null, fresh);
    if (known != null) {
      return known;
    }
    var unused =
        connection
            .call(AuthGrpc.getAuthenticateMethod(), request, Connection.NO_TOKEN)
            .whenComplete(
                (reply, failure) -> {
                  if (failure == null) {
                    fresh.complete(reply.getToken());
                  } else if (Errors.isAuthOff(failure)) {
                    // Clients can then be given their passwords before auth is switched on.
                    fresh.complete(Connection.NO_TOKEN);
                  } else {
                    token.compareAndSet(fresh, null);
                    fresh.completeExceptionally(failure);
                  }
                });
    return fresh;
  }

  /** Drops a result of {@link #token} that etcd refused, and tells whether a login could help. */
  boolean forget(CompletableFuture<String> refused) {
    token.compareAndSet(refused, null);
    return request != null;
  }
}
