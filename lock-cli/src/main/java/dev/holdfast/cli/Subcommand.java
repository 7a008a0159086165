package dev.holdfast.cli;

import java.util.concurrent.Callable;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParentCommand;
import picocli.CommandLine.Spec;

/** What every subcommand has. Its {@code call} returns the exit status. */
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
abstract class Subcommand implements Callable<Integer> {
  @Spec CommandSpec spec;
  @ParentCommand Main main;

  final Store store() {
    return main.store;
  }

  final ParameterException usageError(String message) {
    return new ParameterException(spec.commandLine(), message);
  }
}
