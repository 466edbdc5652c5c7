package io.sidetrack.connect.release;

import io.sidetrack.connect.cli.Main;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import picocli.CommandLine;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Model.PositionalParamSpec;

/** The commands, flags and arguments that the command line's parser accepts. */
final class CliCommands {
  private CliCommands() {}

  static List<String> describe() {
    List<String> lines = new ArrayList<>();
    addCommand("sidetrack", new CommandLine(new Main()).getCommandSpec(), lines);
    return lines;
  }

  private static void addCommand(String command, CommandSpec spec, List<String> lines) {
    lines.add(command);
    for (OptionSpec option : spec.options()) {
      for (String name : option.names()) {
        String flag = command + " " + name;
        if (option.arity().min() == 0) {
          lines.add(flag + " needs no value");
        }
        if (option.arity().max() > 0) {
          lines.add(flag + " takes a value");
        }
        addUses(flag, option, lines);
      }
    }
    for (PositionalParamSpec parameter : spec.positionalParameters()) {
      String argument = command + " argument " + (parameter.index().min() + 1);
      lines.add(argument);
      addUses(argument, parameter, lines);
    }
    spec.subcommands()
        .forEach((name, sub) -> addCommand(command + " " + name, sub.getCommandSpec(), lines));
  }

  /** Each line is something that a script may do, so allowing more only adds lines. */
  private static void addUses(String name, ArgSpec argument, List<String> lines) {
    if (!argument.required()) {
      lines.add(name + " may be left out");
    }
    if (argument.isMultiValue()) {
      lines.add(name + " may be repeated");
    }
    if (!argument.splitRegex().isEmpty()) {
      lines.add(name + " is split at " + argument.splitRegex());
    }
    if (argument.completionCandidates() != null) {
      for (String value : argument.completionCandidates()) {
        lines.add(name + " accepts " + value.toLowerCase(Locale.ROOT));
      }
    }
  }
}
