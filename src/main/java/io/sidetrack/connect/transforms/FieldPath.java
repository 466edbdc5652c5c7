package io.sidetrack.connect.transforms;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The path to a field or item of a record, written like {@code value.lines[0]['unit price']}.
 *
 * @param steps a String for each field name and an Integer for each index
 */
record FieldPath(KeyOrValue part, List<Object> steps) {
  private static final Pattern STEP =
      Pattern.compile(
          "(?:^|(?<!^)\\.)([\\p{L}\\p{N}_$@-]+)|\\[(\\d{1,9})]|\\['([^']*)']|\\[\"([^\"]*)\"]");

  /**
   * Parses a path. A path that starts with neither {@code key} nor {@code value} is relative to
   * {@code defaultPart}.
   */
  static FieldPath parse(String text, KeyOrValue defaultPart) {
    List<Object> steps = new ArrayList<>();
    KeyOrValue part = defaultPart;
    Matcher step = STEP.matcher(text).useAnchoringBounds(false).useTransparentBounds(true);
    int at = 0;
    do {
      if (!step.region(at, text.length()).lookingAt()) {
        throw new IllegalArgumentException(
            "'" + text + "' is not a path like customer.id, lines[0].sku or ['odd name']");
      } else if (at == 0 && step.group().matches("key|value")) {
        part = KeyOrValue.valueOf(step.group().toUpperCase(Locale.ROOT));
      } else if (step.group(2) != null) {
        steps.add(Integer.valueOf(step.group(2)));
      } else {
        steps.add(
            step.group(1) != null
                ? step.group(1)
                : Objects.requireNonNullElse(step.group(3), step.group(4)));
      }
      at = step.end();
    } while (at < text.length());
    return new FieldPath(part, List.copyOf(steps));
  }
}
