package dev.holdfast.etcd;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.holdfast.tck.ChildProcess;
import dev.holdfast.tck.server.EtcdServer;
import java.util.ArrayList;
import java.util.List;

/** The real {@code etcdctl}, from the path. */
final class Etcdctl {
  private Etcdctl() {}

  static ChildProcess start(EtcdServer server, String... arguments) {
    List<String> command = new ArrayList<>(List.of("etcdctl", "--endpoints=" + server.address()));
    command.addAll(List.of(arguments));
    ProcessBuilder builder = new ProcessBuilder(command).redirectErrorStream(true);
    builder.environment().put("ETCDCTL_API", "3");
    return ChildProcess.start(builder);
  }

  /** Runs a command whose arguments are separated by spaces, and fails unless it succeeds. */
  static void run(EtcdServer server, String command) throws Exception {
    try (ChildProcess child = start(server, command.split(" "))) {
      String output = new String(child.process().getInputStream().readAllBytes(), UTF_8);
      assertEquals(0, child.process().waitFor(), command + ": " + output);
    }
  }
}
