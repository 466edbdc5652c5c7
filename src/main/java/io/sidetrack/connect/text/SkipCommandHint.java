package io.sidetrack.connect.text;

/** The command that a hold suggests, quoted so that it can be pasted into a shell. */
public final class SkipCommandHint {
  private SkipCommandHint() {}

  /** The command that makes the record with this id a dead letter. */
  public static String of(String connector, String id) {
    // Without the separator, a name that begins with a dash would be read as an option.
    String separator = connector.startsWith("-") || id.startsWith("-") ? "-- " : "";
    return "sidetrack skip " + separator + word(connector) + " " + word(id);
  }

  private static String word(String text) {
    return Quoting.shellWord(Quoting.oneLine(text));
  }
}
