package dev.holdfast.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.tck.server.EtcdServer;
import dev.holdfast.tck.server.PostgresServer;
import dev.holdfast.tck.server.RedisServer;
import dev.holdfast.tck.server.ServerProcess;
import dev.holdfast.tck.server.ZooKeeperServer;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.Socket;
import java.net.URI;
import java.util.Locale;
import java.util.regex.Pattern;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import redis.clients.jedis.Jedis;

/** The servers, set up as for production rather than for quick tests. */
enum Store {
  REDIS("Redis"),
  ZOOKEEPER("ZooKeeper"),
  ETCD("etcd"),
  POSTGRESQL("PostgreSQL");

  static final String HOST = "127.0.0.1";

  final String label;

  Store(String label) {
    this.label = label;
  }

  ServerProcess start() {
    return start(/* withStatistics= */ false);
  }

  /** The statistics are those that {@link Meter} reads, and they slow the server a little. */
  ServerProcess start(boolean withStatistics) {
    return switch (this) {
      case REDIS -> new RedisServer().fromBinary().config("appendonly no").start();
      case ZOOKEEPER ->
          new ZooKeeperServer()
              .config("forceSync=yes", "preAllocSize=65536", "tickTime=2000")
              .jvmOptions(
                  "-XX:TieredStopAtLevel=4",
                  "-Xms512m",
                  "-Xmx512m",
                  "-XX:+AlwaysPreTouch",
                  "-Dznode.container.checkIntervalMs=60000")
              .start();
      case ETCD ->
          new EtcdServer()
              .fromBinary()
              .arguments("--metrics=" + (withStatistics ? "extensive" : "basic"))
              .start();
      case POSTGRESQL -> {
        PostgresServer server =
            new PostgresServer().fromBinary().setting("max_connections", "1000");
        if (withStatistics) {
          server.setting("shared_preload_libraries", "pg_stat_statements");
        }
        PostgresClients.createSpringTables(server.start().port());
        if (withStatistics) {
          new JdbcTemplate(new DriverManagerDataSource(jdbcUrl(server.port())))
              .execute("CREATE EXTENSION pg_stat_statements");
        }
        yield server;
      }
    };
  }

  String url(int port) {
    return this == POSTGRESQL
        ? jdbcUrl(port) + "&socketFactory=" + CountingSockets.class.getName()
        : name().toLowerCase(Locale.ROOT) + "://" + HOST + ":" + port;
  }

  static String jdbcUrl(int port) {
    return "jdbc:postgresql://" + HOST + ":" + port + "/postgres?user=postgres&password=secret";
  }

  /** Adds options, such as {@code turn=0}. */
  static String withOptions(String url, String options) {
    return url + (url.contains("?") ? "&" : "?") + options;
  }

  /** For rates. The relay of {@code --delay} is no pooler, and must not change what is sent. */
  String urlForRates(int port) {
    return this == POSTGRESQL ? withOptions(url(port), "direct=true") : url(port);
  }

  /** For the {@link Meter}. PostgreSQL's statistics miss a prepared CALL, so none is prepared. */
  String urlForCosts(int port) {
    return this == POSTGRESQL ? withOptions(url(port), "direct=false") : url(port);
  }

  /** Reads the count of the requests that clients have sent: the server's own, if it has one. */
  long requests(int port, Contender contender) throws IOException {
    return switch (this) {
      case REDIS -> {
        // Redis also counts the commands inside scripts, so take only those that come from outside.
        // The floor sends SET, so its scripts use PSETEX.
        String commands = "eval|evalsha|[ps]?subscribe|[ps]?unsubscribe";
        try (Jedis redis = new Jedis(HOST, port)) {
          yield (long)
              sum(
                  "cmdstat_(?:%s%s):calls=(\\d+)"
                      .formatted(commands, contender == Contender.BARE_SET_NX ? "|set" : ""),
                  redis.info("commandstats"));
        }
      }
      case ZOOKEEPER -> (long) sum("Received: (\\d+)", askZooKeeper(port, "srvr"));
      case POSTGRESQL -> CountingSockets.WRITES.sum();
      case ETCD -> (long) sum("grpc_server_msg_received_total\\{.*} (\\S+)", etcdMetrics(port));
    };
  }

  static String askZooKeeper(int port, String fourLetters) throws IOException {
    try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), port)) {
      socket.getOutputStream().write(fourLetters.getBytes(UTF_8));
      return new String(socket.getInputStream().readAllBytes(), UTF_8);
    }
  }

  static String etcdMetrics(int port) throws IOException {
    URI metrics = URI.create("http://" + HOST + ":" + port + "/metrics");
    try (InputStream page = metrics.toURL().openStream()) {
      return new String(page.readAllBytes(), UTF_8);
    }
  }

  static double sum(String regex, String text) {
    return Pattern.compile(regex)
        .matcher(text)
        .results()
        .mapToDouble(match -> Double.parseDouble(match.group(1)))
        .sum();
  }
}
