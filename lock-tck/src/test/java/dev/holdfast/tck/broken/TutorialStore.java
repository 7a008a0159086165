package dev.holdfast.tck.broken;

import dev.holdfast.BackendUnavailableException;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.ClaimState;
import dev.holdfast.spi.ClaimStore;
import dev.holdfast.spi.StoreContext;
import java.net.InetSocketAddress;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import redis.clients.jedis.ClientSetInfoConfig;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.JedisClientConfig;
import redis.clients.jedis.exceptions.JedisException;

/**
 * The Redis lock of the tutorials, done right: one key, set with its expiry, and an owner check in
 * the same step as each change. Each {@link Flaw} overrides one part of it.
 *
 * <p>Scripts see the lock as {@code key}, the claim as {@code id} and the milliseconds as {@code
 * ttl}.
 */
class TutorialStore implements ClaimStore {
  static final String UNLESS_OWNER_STOP = "if redis.call('get', key) ~= id then return 0 end ";
  static final String SET_OR_STOP =
      "if not redis.call('set', key, id, 'nx', 'px', ttl) then return 0 end ";
  // The server's clock keeps the numbers rising when a restart has forgotten the last.
  static final String RETURN_NUMBER =
      """
      local now = redis.call('time')
      local number = math.max(now[1] * 1000000 + now[2], (redis.call('get', 'last') or 0) + 1)
      redis.call('set', 'last', string.format('%.0f', number))
      return number
      """;
  private static final String FOR_EACH_CLAIM =
      """
      local function script(key, id, ttl) %s end
      local results = {}
      for i, key in ipairs(KEYS) do results[i] = script(key, ARGV[i], %d) end
      return results
      """;

  record Setup(InetSocketAddress server, StoreContext context) {}

  final StoreContext context;
  private final HostAndPort server;
  private final Map<String, Long> grantNumbers = new ConcurrentHashMap<>();

  TutorialStore(Setup setup) {
    this.context = setup.context();
    this.server = new HostAndPort(setup.server().getHostString(), setup.server().getPort());
  }

  String key(Claim claim) {
    return context.namespace() + "/" + claim.key();
  }

  /** Returns the grant's number, or 0 if the lock is busy. */
  long take(Claim claim) {
    return run(claim, SET_OR_STOP + RETURN_NUMBER);
  }

  /** Returns the claims that it extended. */
  List<Claim> extend(List<Claim> claims) {
    return where(claims, UNLESS_OWNER_STOP + "return redis.call('pexpire', key, ttl)");
  }

  boolean delete(Claim claim) {
    return run(claim, UNLESS_OWNER_STOP + "return redis.call('del', key)") == 1;
  }

  long deadline(long sentAt) {
    return context.deadline(sentAt, context.ttl());
  }

  @Override
  public ClaimState place(Claim claim, boolean queue) {
    long sentAt = context.nanoTime();
    long number = take(claim);
    if (number == 0) {
      return ClaimState.absent();
    }
    grantNumbers.put(claim.id(), number);
    return granted(claim).until(deadline(sentAt));
  }

  @Override
  public List<ClaimState> renew(List<Claim> claims) {
    long sentAt = context.nanoTime();
    Set<Claim> extended = Set.copyOf(extend(claims));
    long deadline = deadline(sentAt);
    return claims.stream()
        .map(
            claim ->
                extended.contains(claim) ? granted(claim).until(deadline) : ClaimState.absent())
        .toList();
  }

  /** Answers from memory, without a deadline. */
  final ClaimState granted(Claim claim) {
    Long number = grantNumbers.get(claim.id());
    return number == null ? ClaimState.absent() : ClaimState.granted(number);
  }

  @Override
  public boolean remove(Claim claim) {
    grantNumbers.remove(claim.id());
    return delete(claim);
  }

  @Override
  public List<String> probe() {
    run(new Claim("probe", "none", 1), "return 1");
    return List.of();
  }

  @Override
  public void close() {}

  final long run(Claim claim, String script) {
    return (Long) request(List.of(claim), script).get(0);
  }

  /** Runs a script for each claim, all in one request, and keeps those for which it returns 1. */
  final List<Claim> where(List<Claim> claims, String script) {
    Iterator<?> results = (claims.isEmpty() ? List.of() : request(claims, script)).iterator();
    return claims.stream().filter(claim -> results.next().equals(1L)).toList();
  }

  private List<?> request(List<Claim> claims, String script) {
    JedisClientConfig withoutHandshake =
        DefaultJedisClientConfig.builder()
            .timeoutMillis((int) context.timeout().toMillis())
            .serverDefaultProtocol()
            .clientSetInfoConfig(ClientSetInfoConfig.DISABLED)
            .build();
    try (Jedis redis = new Jedis(server, withoutHandshake)) {
      return (List<?>)
          redis.eval(
              FOR_EACH_CLAIM.formatted(script, context.ttl().toMillis()),
              claims.stream().map(this::key).toList(),
              claims.stream().map(Claim::id).toList());
    } catch (JedisException failure) {
      throw new BackendUnavailableException("Redis did not answer", failure);
    }
  }
}
