package dev.holdfast.cli;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.holdfast.tck.Await;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;

/** A running {@code holdfast}, with its output in files and a pipe to its input. */
record Launched(Process process, Path outFile, Path errFile) {
  static final Duration PATIENCE = Duration.ofSeconds(60);

  String out() throws IOException {
    return Files.readString(outFile);
  }

  String err() throws IOException {
    return Files.readString(errFile);
  }

  Launched awaitOutput(String text) throws IOException {
    Await.until(
        "holdfast prints " + text,
        PATIENCE,
        () -> !process.isAlive() || (out() + err()).contains(text));
    assertTrue((out() + err()).contains(text), out() + err());
    return this;
  }

  Launched type(String text) throws IOException {
    process.getOutputStream().write(text.getBytes(StandardCharsets.UTF_8));
    process.getOutputStream().flush();
    return this;
  }

  Launched endInput() throws IOException {
    process.getOutputStream().close();
    return this;
  }

  Launched signal(String name) throws Exception {
    String kill = "kill -" + name + " " + process.pid();
    assertEquals(0, new ProcessBuilder("sh", "-c", kill).start().waitFor());
    return this;
  }

  Launched exits(int status) throws Exception {
    assertTrue(process.waitFor(PATIENCE.toSeconds(), SECONDS), "still runs: " + out() + err());
    assertEquals(status, process.exitValue(), out() + err());
    return this;
  }

  /** Asserts the status, no output, and one line of error that names the cause. */
  Launched fails(int status, String cause) throws Exception {
    exits(status);
    assertEquals("", out());
    assertEquals(1, err().lines().count(), err());
    assertTrue(err().startsWith("holdfast: ") && err().contains(cause), err());
    return this;
  }
}
