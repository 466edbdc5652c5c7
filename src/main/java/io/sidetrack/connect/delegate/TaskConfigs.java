package io.sidetrack.connect.delegate;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Carries the sink's task config inside ours.
 *
 * <p>The worker stores and shows task configs, and puts a config provider's reference back only
 * under the key that it came from. So the connector's keys pass on unchanged, and only what the
 * sink added or changed is written beside them. There, any value of the connector's config appears
 * as {@code @{key}}, since any of them may be a secret.
 */
public final class TaskConfigs {
  private static final String PREFIX = "sidetrack.task.";
  private static final String TASK_ID = PREFIX + "id";
  private static final String SET_PREFIX = PREFIX + "set.";
  private static final String UNSET_PREFIX = PREFIX + "unset.";
  private static final String CONNECT_TASK_CLASS = "task.class";

  static final String DELEGATE_TASK_CLASS = PREFIX + "class";

  private static final Pattern REFERENCE = Pattern.compile("@@|@\\{([^}]*)}");
  private static final int SHORTEST_SECRET = 3;

  private TaskConfigs() {}

  public static int taskId(Map<String, String> config) {
    return Integer.parseInt(requireNonNull(config.get(TASK_ID), TASK_ID));
  }

  /** The keys of a connector's or a task's config that the user wrote. */
  public static Set<String> connectorKeys(Map<String, String> config) {
    return config.keySet().stream().filter(key -> !key.startsWith(PREFIX)).collect(toSet());
  }

  static Map<String, String> pack(
      DelegateConfig config, int id, Class<?> taskClass, Map<String, String> task) {
    Map<String, String> plain = config.unwrappedConfig();
    Map<String, String> packed = new HashMap<>(config.wrapperConfig());
    packed.put(TASK_ID, Integer.toString(id));
    packed.put(DELEGATE_TASK_CLASS, taskClass.getName());
    plain.keySet().stream()
        .filter(key -> task.get(key) == null)
        .forEach(key -> packed.put(UNSET_PREFIX + key, ""));
    task.forEach(
        (key, value) -> {
          if (value != null && !value.equals(plain.get(key))) {
            packed.put(SET_PREFIX + key, replaceValuesWithReferences(value, plain));
          }
        });
    return packed;
  }

  /** The sink's task config, with what the worker would have added to it. */
  static Map<String, String> unpack(DelegateConfig config) {
    Map<String, String> packed = config.wrapperConfig();
    Map<String, String> plain = config.unwrappedConfig();
    Map<String, String> task = new HashMap<>(plain);
    task.keySet()
        .removeIf(
            key ->
                packed.containsKey(UNSET_PREFIX + key)
                    && !DelegateConfig.SUBSCRIPTION_KEYS.contains(key));
    new PrefixedConfig(packed, SET_PREFIX)
        .withoutPrefix()
        .forEach((key, value) -> task.put(key, resolveReferences(value, plain)));
    task.put(
        CONNECT_TASK_CLASS, requireNonNull(packed.get(DELEGATE_TASK_CLASS), DELEGATE_TASK_CLASS));
    return task;
  }

  private static String replaceValuesWithReferences(String value, Map<String, String> plain) {
    List<Map.Entry<String, String>> quoted =
        plain.entrySet().stream()
            .filter(e -> e.getValue() != null && e.getValue().length() >= SHORTEST_SECRET)
            .filter(e -> !e.getKey().contains("}") && value.contains(e.getValue()))
            .sorted(
                Comparator.comparing((Map.Entry<String, String> e) -> -e.getValue().length())
                    .thenComparing(Map.Entry::getKey))
            .toList();
    StringBuilder template = new StringBuilder();
    int at = 0;
    while (at < value.length()) {
      int from = at;
      Map.Entry<String, String> match =
          quoted.stream()
              .filter(e -> value.startsWith(e.getValue(), from))
              .findFirst()
              .orElse(null);
      if (match == null) {
        char next = value.charAt(at++);
        template.append(next == '@' ? "@@" : String.valueOf(next));
      } else {
        template.append("@{").append(match.getKey()).append('}');
        at += match.getValue().length();
      }
    }
    return template.toString();
  }

  private static String resolveReferences(String template, Map<String, String> plain) {
    return REFERENCE
        .matcher(template)
        .replaceAll(
            found ->
                Matcher.quoteReplacement(
                    found.group(1) == null
                        ? "@"
                        : Objects.toString(plain.get(found.group(1)), "")));
  }
}
