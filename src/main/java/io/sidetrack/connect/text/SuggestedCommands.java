package io.sidetrack.connect.text;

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

  private static String command(String name, String connector, String recordId) {
    // Without the separator, a name that begins with a dash would be read as an option.
    String separator = connector.startsWith("-") || recordId.startsWith("-") ? "-- " : "";
    return "sidetrack "
        + name
        + " "
        + separator
        + toShellArgument(connector)
        + " "
        + toShellArgument(recordId);
  }

  private static String toShellArgument(String text) {
    return Quoting.shellWord(Quoting.oneLine(text));
  }
}
