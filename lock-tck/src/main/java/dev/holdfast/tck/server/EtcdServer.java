package dev.holdfast.tck.server;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * One etcd member: {@code new EtcdServer().start()}. Its election timeout is 500 ms, so it grants
 * leases from 1 s.
 *
 * <p>It runs the binary that {@code HOLDFAST_ETCD_SERVER} names; else, if a container engine
 * answers, the image {@code HOLDFAST_ETCD_IMAGE} (default {@code quay.io/coreos/etcd:v3.5.21});
 * else {@code etcd} from the path.
 */
public final class EtcdServer extends ServerProcess {
  private static final String PROGRAM = "etcd";

  private final int peerPort = Ports.free();
  private final List<String> arguments = new ArrayList<>();
  private Optional<String> binary = variable("HOLDFAST_ETCD_SERVER");

  /** Makes a server that is not yet started. */
  public EtcdServer() {
    super("etcd");
  }

  /** Rules out a container, for a server that must reach its peers or read local files. */
  public EtcdServer fromBinary() {
    return fromBinary(binary.orElse(PROGRAM));
  }

  /** Runs this program, whatever the environment says. */
  public EtcdServer fromBinary(String program) {
    binary = Optional.of(program);
    return this;
  }

  /** Adds flags, such as {@code --initial-cluster=...}, which override the defaults. */
  public EtcdServer arguments(String... more) {
    arguments.addAll(List.of(more));
    return this;
  }

  /** Returns the member's name, for {@code --initial-cluster}. */
  public String memberName() {
    return "member" + port();
  }

  /** Returns the port that the member listens on for its peers. */
  public int peerPort() {
    return peerPort;
  }

  /** Returns the URL that the member listens on for its peers. */
  public String peerUrl() {
    return "http://" + Ports.LOOPBACK + ":" + peerPort;
  }

  @Override
  public EtcdServer start() {
    super.start();
    return this;
  }

  @Override
  public String url() {
    return "etcd://" + address();
  }

  @Override
  protected List<String> command() {
    return commandLine(binary.orElse(PROGRAM), Ports.LOOPBACK);
  }

  @Override
  Runner newRunner() {
    if (binary.isPresent() || !ContainerEngine.answers()) {
      return super.newRunner();
    }
    // Inside the container it listens everywhere; the host publishes the port on loopback alone.
    return new ContainerRunner(
        variable("HOLDFAST_ETCD_IMAGE").orElse("quay.io/coreos/etcd:v3.5.21"),
        port(),
        commandLine(PROGRAM, "0.0.0.0"));
  }

  private List<String> commandLine(String program, String listenHost) {
    List<String> command =
        new ArrayList<>(
            List.of(
                program,
                "--name=" + memberName(),
                "--data-dir=data",
                "--listen-client-urls=http://" + listenHost + ":" + port(),
                "--advertise-client-urls=http://" + address(),
                "--listen-peer-urls=" + peerUrl(),
                "--initial-advertise-peer-urls=" + peerUrl(),
                "--initial-cluster=" + memberName() + "=" + peerUrl(),
                "--heartbeat-interval=50",
                "--election-timeout=500"));
    command.addAll(arguments);
    return command;
  }

  // The log tells it for every set-up, whereas a request would need the server's TLS settings.
  @Override
  protected boolean isReady() {
    return log().contains("ready to serve client requests") && isListening();
  }
}
