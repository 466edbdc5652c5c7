package io.sidetrack.connect.sinkconfig;

import java.util.Comparator;
import java.util.HashSet;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Finds {@code sidetrack.} keys that nothing reads, such as a misspelt {@code ordering}. */
final class UnknownKeyFinder {
  private static final Pattern RULE_KEY =
      Pattern.compile(Pattern.quote(SinkConfigKeys.RULES) + "\\.(.+)\\.(?:when|verdict)");

  private UnknownKeyFinder() {}

  /** Maps each unknown key to a message that says how to fix it. */
  static Map<String, String> find(Set<String> given, Set<String> known) {
    Map<String, String> advice = new TreeMap<>();
    for (String key : given) {
      if (normalize(key).startsWith(SinkConfigKeys.PREFIX)
          && !key.startsWith(SinkConfigKeys.KAFKA_CLIENT_PREFIX)
          && !known.contains(key)) {
        advice.put(key, adviceFor(key, known));
      }
    }
    return advice;
  }

  private static String adviceFor(String key, Set<String> known) {
    Matcher rule = RULE_KEY.matcher(key);
    if (rule.matches()) {
      return "This rule is not in use. Add " + rule.group(1) + " to " + SinkConfigKeys.RULES + ".";
    }
    String nearest =
        known.stream()
            .filter(name -> name.startsWith(SinkConfigKeys.PREFIX))
            .sorted()
            .max(Comparator.comparingDouble(name -> similarity(normalize(key), normalize(name))))
            .orElseThrow();
    return "Sidetrack has no such setting. Did you mean " + nearest + "?";
  }

  private static String normalize(String key) {
    return key.strip().toLowerCase(Locale.ROOT);
  }

  /**
   * How alike two keys are after the prefix, measured by the share of pairs of adjacent characters
   * that both contain.
   */
  private static double similarity(String one, String other) {
    Set<String> shared = characterPairs(one);
    Set<String> others = characterPairs(other);
    int total = shared.size() + others.size();
    shared.retainAll(others);
    return (double) shared.size() / total;
  }

  private static Set<String> characterPairs(String key) {
    Set<String> pairs = new HashSet<>();
    for (int i = SinkConfigKeys.PREFIX.length(); i < key.length(); i++) {
      pairs.add(key.substring(i - 1, i + 1));
    }
    return pairs;
  }
}
