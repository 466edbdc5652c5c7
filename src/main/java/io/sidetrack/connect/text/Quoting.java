package io.sidetrack.connect.text;

import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Makes untrusted text, such as an error message, safe to put in a shell command or a log line. */
public final class Quoting {
  private static final Pattern PLAIN_WORD = Pattern.compile("[\\w./-][\\w.,:=/@-]*");

  /**
   * Line breaks, terminal escapes and changes of text direction, which could all fake a line of
   * output.
   */
  private static final Pattern UNPRINTABLE =
      Pattern.compile("[\\p{Cc}\\p{Cf}\\p{Zl}\\p{Zp}][\\p{Cc}\\p{Cf}\\p{Zl}\\p{Zp} ]*");

  private Quoting() {}

  /**
   * Quotes the text if necessary, so that it is a single argument in a command and is safe to paste
   * into a shell.
   */
  public static String shellWord(String text) {
    return PLAIN_WORD.matcher(text).matches() ? text : "'" + text.replace("'", "'\\''") + "'";
  }

  /** Replaces each sequence of unprintable characters, such as line breaks, with one space. */
  public static String oneLine(String text) {
    return UNPRINTABLE.matcher(text).replaceAll(" ");
  }

  /**
   * Wraps a log argument whose text comes from a record, such as the topic name in a dead letter's
   * header. The argument is printed with {@link #oneLine(String)}, and only if the line is logged.
   */
  public static Object forLog(@Nullable Object argument) {
    return new Object() {
      @Override
      public String toString() {
        return argument == null ? "none" : oneLine(argument.toString());
      }
    };
  }

  /** Like {@link #oneLine(String)}, but cuts longer text at the limit and adds an ellipsis. */
  public static String oneLine(String text, int maxCharacters) {
    String line = oneLine(text);
    return line.codePointCount(0, line.length()) <= maxCharacters
        ? line
        : line.substring(0, line.offsetByCodePoints(0, maxCharacters)) + "...";
  }
}
