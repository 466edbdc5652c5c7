package io.sidetrack.connect.triage.query;

import java.util.HexFormat;
import java.util.Locale;

/**
 * Puts a search and the texts that it looks through into one form, so that whatever is copied from
 * a page or a terminal is found, however it was laid out there.
 */
final class SearchText {
  private static final String JSON_PUNCTUATION = ":,{}[]";

  private SearchText() {}

  /** Like {@link #normalize}, and drops the ellipsis with which a list cuts a long text short. */
  static String normalizeSearch(String search) {
    return normalize(search.strip().replaceFirst("(?<=[^….\\s])(…| \\.{3})$", ""));
  }

  /**
   * Returns the text in lower case, with each run of white space as one space, and with none beside
   * JSON's punctuation. Invisible characters become the escapes that the console shows for them.
   */
  static String normalize(String text) {
    String lowerCase = text.toLowerCase(Locale.ROOT);
    StringBuilder result = new StringBuilder(lowerCase.length());
    boolean afterSpace = false;
    boolean afterWord = false;
    for (int i = 0; i < lowerCase.length(); i++) {
      char c = lowerCase.charAt(i);
      if (Character.isWhitespace(c) || Character.isSpaceChar(c)) {
        afterSpace = true;
        continue;
      }
      boolean isWord = JSON_PUNCTUATION.indexOf(c) < 0;
      if (afterSpace && afterWord && isWord) {
        result.append(' ');
      }
      if (Character.isISOControl(c) || Character.getType(c) == Character.FORMAT) {
        result.append("\\u").append(HexFormat.of().toHexDigits(c));
      } else {
        result.append(c);
      }
      afterSpace = false;
      afterWord = isWord;
    }
    return result.toString();
  }
}
