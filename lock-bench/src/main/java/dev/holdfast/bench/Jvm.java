package dev.holdfast.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Both ends of a measuring JVM, which has the JDK's default compiler and collector. */
final class Jvm {
  interface Task {
    void run() throws Exception;
  }

  private Jvm() {}

  /** Runs a main class to its end, and returns its output. */
  static List<String> run(Class<?> main, List<String> options, List<?> arguments)
      throws IOException, InterruptedException {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(List.of("-Xms1g", "-Xmx1g", "-cp", System.getProperty("java.class.path")));
    command.addAll(options);
    command.add(main.getName());
    arguments.forEach(argument -> command.add(argument.toString()));
    Process process = new ProcessBuilder(command).redirectError(Redirect.INHERIT).start();
    Runtime.getRuntime().addShutdownHook(new Thread(process::destroyForcibly));
    List<String> output = process.inputReader(UTF_8).lines().toList();
    if (process.waitFor() != 0) {
      throw new IllegalStateException("The run failed: " + arguments);
    }
    return output;
  }

  /** Exits by itself, since some contenders leave threads that would keep the JVM alive. */
  @SuppressWarnings({"SystemExitOutsideMain", "CatchAndPrintStackTrace"})
  static void runAndExit(Task task) {
    try {
      task.run();
    } catch (Exception | Error failure) {
      failure.printStackTrace();
      System.exit(1);
    }
    System.exit(0);
  }
}
