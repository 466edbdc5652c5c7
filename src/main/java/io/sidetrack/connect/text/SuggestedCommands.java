package io.sidetrack.connect.text;

import static java.util.stream.Collectors.joining;

import java.util.stream.Stream;

/**
 * Builds the {@code sidetrack} commands that log lines and events suggest. They are quoted so that
 * they can be pasted into a shell.
 */
public final class SuggestedCommands {
  private SuggestedCommands() {}

  /** The command that makes the record with this id a dead letter. */
  public static String skip(String connector, String recordId) {
    return command("skip", connector, recordId);
  }

  /** The command that prints the record with this id, and its error. */
  public static String show(String connector, String recordId) {
    return command("show", connector, recordId);
  }

  /** The command that takes back the pending request about the record with this id. */
  public static String withdraw(String connector, String recordId) {
    return command("withdraw", connector, recordId);
  }

  /** The command that deletes the topics of a connector that is no longer wrapped. */
  public static String forget(String connector) {
    return command("forget", connector);
  }

  private static String command(String name, String... arguments) {
    // Without the separator, a name that begins with a dash would be read as an option.
    boolean separate = Stream.of(arguments).anyMatch(argument -> argument.startsWith("-"));
    return Stream.of(arguments)
        .map(SuggestedCommands::toShellArgument)
        .collect(joining(" ", "sidetrack " + name + (separate ? " -- " : " "), ""));
  }

  private static String toShellArgument(String text) {
    return Quoting.shellWord(Quoting.oneLine(text));
  }
}
