package dev.holdfast.tck.server;

import dev.holdfast.tck.ChildJvm;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * One ZooKeeper server in a child JVM: {@code new ZooKeeperServer().start()}. It ticks every 100
 * ms, grants sessions from 200 ms to a day, and deletes empty containers every 100 ms.
 *
 * <p>The test class path must have {@code org.apache.zookeeper:zookeeper} and the two libraries
 * that only its server needs: {@code io.dropwizard.metrics:metrics-core} and {@code
 * org.xerial.snappy:snappy-java}.
 */
public final class ZooKeeperServer extends ServerProcess {
  // It runs a standalone server if the configuration names no peers.
  private static final String MAIN_CLASS = "org.apache.zookeeper.server.quorum.QuorumPeerMain";

  private final List<String> config = new ArrayList<>();
  private final List<String> jvmOptions = new ArrayList<>();

  /** Makes a server that is not yet started. */
  public ZooKeeperServer() {
    super("zookeeper");
  }

  /** Adds {@code key=value} lines to {@code zoo.cfg}, which override the defaults. */
  public ZooKeeperServer config(String... lines) {
    config.addAll(List.of(lines));
    return this;
  }

  /**
   * Adds options for the server's JVM, such as {@code -Dkey=value}, which override the defaults.
   */
  public ZooKeeperServer jvmOptions(String... more) {
    jvmOptions.addAll(List.of(more));
    return this;
  }

  /**
   * Sets the server's number in an ensemble, whose {@code server.N} lines go in {@link #config}.
   */
  public ZooKeeperServer id(int id) {
    files.write("myid", List.of(Integer.toString(id)));
    return this;
  }

  /** Blocks for the answer to a four-letter command, such as {@code srvr} or {@code wchp}. */
  public String ask(String fourLetters) throws IOException {
    return exchange(fourLetters);
  }

  @Override
  public ZooKeeperServer start() {
    super.start();
    return this;
  }

  @Override
  public String url() {
    return "zookeeper://" + address();
  }

  @Override
  protected List<String> command() {
    List<String> lines =
        new ArrayList<>(
            List.of(
                "dataDir=" + directory(),
                "clientPortAddress=" + Ports.LOOPBACK,
                "clientPort=" + port(),
                "tickTime=100",
                "initLimit=100",
                "syncLimit=20",
                "minSessionTimeout=200",
                "maxSessionTimeout=86400000",
                "maxClientCnxns=0",
                "forceSync=no",
                "preAllocSize=1024",
                "admin.enableServer=false",
                "4lw.commands.whitelist=*"));
    lines.addAll(config);
    // ZooKeeper's POM brings Logback, which logs every request unless it is configured.
    Path logback =
        files.write(
            "logback.xml",
            List.of(
                "<configuration>",
                "<appender name='out' class='ch.qos.logback.core.ConsoleAppender'>",
                "<encoder><pattern>%d %level %logger %msg%n</pattern></encoder></appender>",
                "<root level='WARN'><appender-ref ref='out'/></root>",
                "</configuration>"));
    List<String> command = ChildJvm.javaCommand();
    command.addAll(
        List.of(
            "-Dlogback.configurationFile=" + logback,
            "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
            "-Dzookeeper.jmx.log4j.disable=true",
            "-Dznode.container.checkIntervalMs=100",
            "-Dznode.container.maxPerMinute=6000000"));
    command.addAll(jvmOptions);
    command.addAll(List.of(MAIN_CLASS, files.write("zoo.cfg", lines).toString()));
    return command;
  }

  @Override
  protected boolean isReady() throws IOException {
    return ask("srvr").contains("Mode: ");
  }
}
