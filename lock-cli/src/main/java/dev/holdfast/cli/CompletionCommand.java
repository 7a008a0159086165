package dev.holdfast.cli;

import picocli.AutoComplete;
import picocli.CommandLine.Command;

@Command(
    name = "completion",
    description = "Prints the completion script for bash and zsh.",
    footer = "  source <(holdfast completion)")
final class CompletionCommand extends Subcommand {
  @Override
  public Integer call() {
    Terminal.OUT.println(AutoComplete.bash(spec.root().name(), spec.root().commandLine()));
    return Exit.OK;
  }
}
