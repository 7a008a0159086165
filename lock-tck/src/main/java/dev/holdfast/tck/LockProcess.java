package dev.holdfast.tck;

import static dev.holdfast.tck.Expect.hold;
import static dev.holdfast.tck.Stage.NAME;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.Lease;
import dev.holdfast.LockClient;
import dev.holdfast.LockLostException;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.TimeZone;

/** A lock client in another JVM: the parent's handle, and the child's main method. */
final class LockProcess implements AutoCloseable {
  final ChildJvm jvm;

  LockProcess(String url, String namespace, Duration ttl) throws InterruptedException {
    jvm = ChildJvm.start(LockProcess.class, namespace, ttl.toString());
    boolean ready = false;
    try {
      // Not as an argument, where other users of the machine could read its password.
      ready = ask(url).equals("connected");
    } finally {
      if (!ready) {
        jvm.kill();
      }
    }
  }

  /** Sends a command of {@link #obey}, and blocks for its answer. */
  String ask(String command) throws InterruptedException {
    jvm.send(command);
    return jvm.expectLine();
  }

  @Override
  public void close() {
    jvm.close();
  }

  public static void main(String[] arguments) {
    PrintStream answers = System.out;
    System.setOut(System.err);
    // Its wall clock reads 14 hours ahead of UTC, which must not matter to any lock.
    TimeZone.setDefault(TimeZone.getTimeZone("GMT+14"));
    try {
      BufferedReader commands = new BufferedReader(new InputStreamReader(System.in, UTF_8));
      LockClient client =
          Stage.connected(
              LockClient.builder()
                  .url(commands.readLine())
                  .namespace(arguments[0])
                  .ttl(Duration.parse(arguments[1]))
                  .timeout(Duration.ofSeconds(10))
                  .turn(Duration.ZERO)
                  .build());
      // The first acquisition loads the driver's classes, which can take longer than a short TTL.
      Await.until(
          "a first acquisition works",
          () -> obey(client, new ArrayList<>(), "try", "warm-up").equals("done"));
      answers.println("connected");
      List<Lease> leases = new ArrayList<>();
      for (String line = commands.readLine(); line != null; line = commands.readLine()) {
        String[] words = line.split(" ", 2);
        answers.println(obey(client, leases, words[0], words[words.length - 1]));
      }
    } catch (Throwable failure) {
      failure.printStackTrace(System.err);
    }
    Runtime.getRuntime().halt(1);
  }

  private static String obey(LockClient client, List<Lease> leases, String verb, String object)
      throws Exception {
    switch (verb) {
      case "try" -> client.lock(object).tryAcquire().ifPresent(Lease::close);
      case "hold" -> {
        leases.add(hold(client.lock(object)));
        return Long.toString(leases.get(leases.size() - 1).token());
      }
      case "valid" -> {
        return Boolean.toString(leases.get(0).isValid());
      }
      case "close" -> {
        try {
          leases.get(0).close();
        } catch (LockLostException lost) {
          return "lost";
        }
      }
      case "wait" -> {
        var unused = client.lock(object).acquireAsync(Duration.ofDays(1));
      }
      case "count" -> ExclusionChecks.countInFile(client.lock(NAME), Path.of(object));
      case "produce" -> new FileBuffer(client.lock(NAME).asLock(), Path.of(object)).produceAll();
      default -> throw new IllegalArgumentException("Unknown command " + verb);
    }
    return "done";
  }
}
