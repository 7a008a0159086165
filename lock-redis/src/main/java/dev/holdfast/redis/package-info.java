/**
 * Holdfast on Redis and Valkey: {@code redis://}, {@code rediss://}, {@code redis-sentinel://} and
 * {@code redis-cluster://}.
 *
 * <p>The lock's rules are in the Lua scripts beside these classes. A request goes from {@code
 * RedisStore} to the {@code Router}, which finds its node in a {@code Topology}, then through a
 * {@code Lane}, which shares one {@code Wire} among threads. Grants come back through {@code
 * GrantFeed}. Of Jedis only the protocol layer is used: it is the same in versions 6 to 8, while
 * the clients differ, resend on their own and put no limit on a whole request.
 */
@NullMarked
package dev.holdfast.redis;

import org.jspecify.annotations.NullMarked;
