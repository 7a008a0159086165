package dev.holdfast.cli;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import com.sun.jna.Platform;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.io.TempDir;

/**
 * Starts the built jar through its launcher, in a directory of the test's own and cron's locale.
 */
abstract class LauncherFixture {
  static final String LAUNCHER = Path.of("bin/holdfast").toAbsolutePath().toString();

  /** A build that runs in the background ignores INT, and its children would inherit that. */
  private static final List<String> WITH_DEFAULT_SIGNALS =
      List.of("perl", "-e", "$SIG{INT} = $SIG{HUP} = 'DEFAULT'; exec @ARGV");

  final String name = "lock-" + UUID.randomUUID();
  final Map<String, String> environment = new HashMap<>();
  private final List<Process> started = new ArrayList<>();
  @TempDir Path directory;

  @AfterEach
  final void killWhatRemains() {
    for (Process process : started) {
      List<ProcessHandle> descendants = process.descendants().toList();
      process.destroyForcibly().onExit().join();
      descendants.forEach(ProcessHandle::destroyForcibly);
    }
  }

  final Launched holdfast(String url, String... arguments) throws IOException {
    List<String> command = new ArrayList<>(List.of(LAUNCHER));
    command.addAll(List.of(arguments));
    return start(url, command);
  }

  /** Runs a shell script under this test's lock. */
  final Launched runScript(String url, String script, String... options) throws IOException {
    List<String> arguments = new ArrayList<>(List.of("run"));
    arguments.addAll(List.of(options));
    arguments.addAll(List.of(name, "--", "sh", "-c", script));
    return holdfast(url, arguments.toArray(String[]::new));
  }

  /** Runs bash on a UTF-8 script, in which $HOLDFAST is the launcher. */
  final Launched bash(String url, String script) throws IOException {
    Files.writeString(directory.resolve("test.sh"), script);
    return start(url, List.of("bash", "test.sh"));
  }

  /** Runs a command line on a pseudo-terminal. Both of its streams come out as standard output. */
  final Launched onTerminal(String url, String commandLine) throws IOException {
    return start(
        url,
        Platform.isMac()
            ? List.of("script", "-q", "/dev/null", "sh", "-c", "exec " + commandLine)
            : List.of("script", "-qec", "exec " + commandLine, "/dev/null"));
  }

  private Launched start(String url, List<String> command) throws IOException {
    ProcessBuilder builder = new ProcessBuilder(new ArrayList<>(WITH_DEFAULT_SIGNALS));
    builder.command().addAll(command);
    Map<String, String> variables = builder.environment();
    variables.keySet().retainAll(List.of("PATH", "HOME"));
    variables.put("JAVA_HOME", System.getProperty("java.home"));
    variables.put("HOLDFAST", LAUNCHER);
    variables.put("HOLDFAST_URL", url);
    variables.putAll(environment);
    Path out = directory.resolve("out" + started.size());
    Path err = directory.resolve("err" + started.size());
    builder.directory(directory.toFile()).redirectOutput(out.toFile()).redirectError(err.toFile());
    Process process = builder.start();
    started.add(process);
    return new Launched(process, out, err);
  }

  /** Returns the processes whose ids the command appended to the file {@code pids}, if alive. */
  final List<ProcessHandle> survivors() throws IOException {
    List<String> pids = Files.readAllLines(directory.resolve("pids"));
    assertFalse(pids.isEmpty());
    return pids.stream()
        .flatMap(pid -> ProcessHandle.of(Long.parseLong(pid)).stream())
        .filter(process -> process.info().command().isPresent()) // A zombie has none.
        .toList();
  }

  final void assertNoClaimOn(Server server) {
    assertEquals(List.of(), server.client().inspect(name));
  }
}
