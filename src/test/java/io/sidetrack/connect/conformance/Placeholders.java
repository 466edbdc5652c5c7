package io.sidetrack.connect.conformance;

import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The placeholders of a description, written as {@code {{NAME}}}. */
final class Placeholders {
  static final String TOPIC = "TOPIC";
  static final String TARGET = "TARGET";
  static final String ID = "ID";
  static final String VERSION = "VERSION";

  /** The names whose values the suite gives. They hide variables of the same name. */
  static final List<String> OF_THE_SUITE = List.of(TOPIC, TARGET, ID, VERSION);

  private static final Pattern PLACEHOLDER = Pattern.compile("\\{\\{ *(\\w+) *}}");

  private Placeholders() {}

  static List<String> namesIn(String text) {
    return PLACEHOLDER.matcher(text).results().map(found -> found.group(1)).toList();
  }

  /** Fills in each placeholder, with the suite's value if it has one, or else with a variable. */
  static String fill(String text, Map<String, String> own, Map<String, String> variables) {
    return PLACEHOLDER
        .matcher(text)
        .replaceAll(
            found ->
                Matcher.quoteReplacement(
                    own.getOrDefault(found.group(1), variables.get(found.group(1)))));
  }
}
