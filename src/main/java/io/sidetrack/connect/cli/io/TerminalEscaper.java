package io.sidetrack.connect.cli.io;

import java.util.HexFormat;

/**
 * Makes untrusted text, such as a record's value or a sink's error, safe to print on a terminal.
 * Each character that could move the cursor, change colours, reverse the text or be invisible is
 * replaced by its Unicode escape.
 */
public final class TerminalEscaper {
  private TerminalEscaper() {}

  /**
   * Escapes the text and puts it on one line. Line breaks and tabs, with the spaces around them,
   * become one space.
   */
  public static String escapeLine(String text) {
    return escapeBlock(text.strip().replaceAll("(?<! ) *+[\\t\\r\\n]\\s*+", " "));
  }

  /**
   * Like {@link #escapeLine(String)}, but text that is longer than {@code width} is cut and ends in
   * an ellipsis.
   */
  public static String escapeLine(String text, int width) {
    String line = escapeLine(text);
    return line.codePointCount(0, line.length()) <= width
        ? line
        : line.substring(0, line.offsetByCodePoints(0, width - 3)) + "...";
  }

  /**
   * Escapes the text but keeps its line feeds and tabs. Escaped JSON is still valid and has the
   * same meaning.
   */
  public static String escapeBlock(String text) {
    if (text.codePoints().noneMatch(TerminalEscaper::isUnsafe)) {
      return text;
    }
    StringBuilder safe = new StringBuilder(text.length() + 16);
    text.replace("\r\n", "\n").codePoints().forEach(c -> appendEscaped(safe, c));
    return safe.toString();
  }

  private static void appendEscaped(StringBuilder safe, int c) {
    if (isUnsafe(c)) {
      for (char half : Character.toChars(c)) {
        safe.append("\\u").append(HexFormat.of().toHexDigits(half));
      }
    } else {
      safe.appendCodePoint(c);
    }
  }

  private static boolean isUnsafe(int c) {
    return switch (Character.getType(c)) {
      case Character.CONTROL -> c != '\n' && c != '\t';
      case Character.FORMAT,
          Character.SURROGATE,
          Character.LINE_SEPARATOR,
          Character.PARAGRAPH_SEPARATOR ->
          true;
      default -> false;
    };
  }
}
