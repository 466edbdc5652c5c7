package io.sidetrack.connect.text;

import java.util.regex.Pattern;

/** Keeps text that others wrote from acting in a shell, a log or a message. */
public final class Quoting {
  private static final Pattern PLAIN_WORD = Pattern.compile("[\\w./-][\\w.,:=/@-]*");

  /** Line breaks, escape sequences and changes of direction: all could forge a line of ours. */
  private static final Pattern UNPRINTABLE =
      Pattern.compile("[\\p{Cc}\\p{Cf}\\p{Zl}\\p{Zp}][\\p{Cc}\\p{Cf}\\p{Zl}\\p{Zp} ]*");

  private Quoting() {}

  /** The text as one word of a command that is safe to paste into a shell. */
  public static String shellWord(String text) {
    return PLAIN_WORD.matcher(text).matches() ? text : "'" + text.replace("'", "'\\''") + "'";
  }

  /** The text with a space for each run of unprintable characters. */
  public static String oneLine(String text) {
    return UNPRINTABLE.matcher(text).replaceAll(" ");
  }

  /** Like {@link #oneLine(String)}, with an ellipsis for what follows a number of characters. */
  public static String oneLine(String text, int characters) {
    String line = oneLine(text);
    return line.codePointCount(0, line.length()) <= characters
        ? line
        : line.substring(0, line.offsetByCodePoints(0, characters)) + "...";
  }
}
