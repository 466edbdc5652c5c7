package io.sidetrack.connect.text;

import static java.util.stream.Collectors.joining;

import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Parses comma-separated lists in settings, and shortens long lists for messages. */
public final class CommaLists {
  private CommaLists() {}

  /**
   * Splits the text at its commas, strips the spaces around each entry, and leaves out empty
   * entries.
   */
  public static List<String> split(@Nullable String text) {
    return text == null
        ? List.of()
        : Arrays.stream(text.split(",")).map(String::strip).filter(s -> !s.isEmpty()).toList();
  }

  /** Joins the first {@code shown} items and counts the rest, as in "a, b and 3 more". */
  public static String joinFirst(int shown, Collection<?> all) {
    return joinWithRemainder(all.stream().limit(shown).toList(), all.size());
  }

  /** Joins the items, and says how many more of the {@code total} are not shown. */
  public static String joinWithRemainder(List<?> shown, long total) {
    String listed = shown.stream().map(Object::toString).collect(joining(", "));
    return total > shown.size()
        ? String.format(Locale.ROOT, "%s and %,d more", listed, total - shown.size())
        : listed;
  }
}
