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
 * Packs the config of one of the sink's tasks into the config of Sidetrack's task, and unpacks it
 * there, without exposing a secret.
 *
 * <p>The worker stores task configs and shows them in the REST API. Before it does, it turns a
 * secret back into its config provider's reference, but only under the key that the secret came
 * from. So the connector's keys are passed on unchanged, and only the sink's changes are written
 * beside them: {@code sidetrack.task.set.<key>} for a key that the sink added or changed, and
 * {@code sidetrack.task.unset.<key>} for a key that it left out.
 *
 * <p>The sink may build a new value from the values of its connector config, as when it puts a
 * password into a URL. Any of those config values may be a secret, so wherever one occurs in a new
 * value it is replaced by the reference <code>&#64;{key}</code>. A literal at sign is doubled.
 *
 * <p>Under {@code sidetrack.concurrency}, Sidetrack's task holds the configs of several of the
 * sink's tasks. The changes for each but the first are under {@code sidetrack.task.<subtask>.}.
 */
public final class TaskConfigs {
  private static final String PREFIX = "sidetrack.task.";
  private static final String TASK_ID = PREFIX + "id";
  private static final String SUBTASKS = PREFIX + "subtasks";
  private static final String SET = "set.";
  private static final String UNSET = "unset.";
  private static final String CONNECT_TASK_CLASS = "task.class";

  static final String DELEGATE_TASK_CLASS = PREFIX + "class";

  private static final Pattern REFERENCE = Pattern.compile("@@|@\\{([^}]*)}");

  /** A value that is shorter than this is not treated as a possible secret. */
  private static final int SHORTEST_SECRET = 3;

  private TaskConfigs() {}

  public static int taskId(Map<String, String> config) {
    return Integer.parseInt(requireNonNull(config.get(TASK_ID), TASK_ID));
  }

  /** How many of the sink's tasks this task runs side by side. */
  static int subtaskCount(Map<String, String> config) {
    return Integer.parseInt(config.getOrDefault(SUBTASKS, "1"));
  }

  private static String prefixOf(int subtask) {
    return subtask == 0 ? PREFIX : PREFIX + subtask + ".";
  }

  /** The connector's {@code tasks.max}, which the worker has already validated. */
  public static int tasksMax(Map<String, String> config) {
    return Integer.parseInt(config.getOrDefault("tasks.max", "1").strip());
  }

  /** The keys that the user wrote, which are all but those that {@link #pack} adds. */
  public static Set<String> userWrittenKeys(Map<String, String> config) {
    return config.keySet().stream().filter(key -> !key.startsWith(PREFIX)).collect(toSet());
  }

  static Map<String, String> pack(
      DelegateConfig config,
      int taskId,
      Class<?> taskClass,
      List<Map<String, String>> subtaskConfigs) {
    Map<String, String> packed = new HashMap<>(config.wrapperConfig());
    packed.put(TASK_ID, Integer.toString(taskId));
    packed.put(DELEGATE_TASK_CLASS, taskClass.getName());
    if (subtaskConfigs.size() > 1) {
      packed.put(SUBTASKS, Integer.toString(subtaskConfigs.size()));
    }
    for (int i = 0; i < subtaskConfigs.size(); i++) {
      packed.putAll(changesOf(subtaskConfigs.get(i), config.unwrappedConfig(), prefixOf(i)));
    }
    return packed;
  }

  private static Map<String, String> changesOf(
      Map<String, String> sinkTaskConfig, Map<String, String> sinkConfig, String prefix) {
    Map<String, String> changes = new HashMap<>();
    sinkConfig.keySet().stream()
        .filter(key -> sinkTaskConfig.get(key) == null)
        .forEach(key -> changes.put(prefix + UNSET + key, ""));
    sinkTaskConfig.forEach(
        (key, value) -> {
          if (value != null && !value.equals(sinkConfig.get(key))) {
            changes.put(prefix + SET + key, replaceValuesWithReferences(value, sinkConfig));
          }
        });
    return changes;
  }

  /**
   * The config of one of the sink's tasks, with the subscription and {@code task.class}, which the
   * worker would have added.
   */
  static Map<String, String> unpack(DelegateConfig config, int subtask) {
    Map<String, String> packed = config.wrapperConfig();
    Map<String, String> sinkConfig = config.unwrappedConfig();
    Map<String, String> sinkTaskConfig = new HashMap<>(sinkConfig);
    sinkTaskConfig
        .keySet()
        .removeIf(
            key ->
                packed.containsKey(prefixOf(subtask) + UNSET + key)
                    && !DelegateConfig.SUBSCRIPTION_KEYS.contains(key));
    new PrefixedConfig(packed, prefixOf(subtask) + SET)
        .withoutPrefix()
        .forEach((key, value) -> sinkTaskConfig.put(key, resolveReferences(value, sinkConfig)));
    sinkTaskConfig.put(
        CONNECT_TASK_CLASS, requireNonNull(packed.get(DELEGATE_TASK_CLASS), DELEGATE_TASK_CLASS));
    return sinkTaskConfig;
  }

  private static String replaceValuesWithReferences(String value, Map<String, String> sinkConfig) {
    List<Map.Entry<String, String>> containedSettings =
        sinkConfig.entrySet().stream()
            .filter(e -> e.getValue() != null && e.getValue().length() >= SHORTEST_SECRET)
            .filter(e -> !e.getKey().contains("}") && value.contains(e.getValue()))
            .sorted(
                Comparator.comparing((Map.Entry<String, String> e) -> -e.getValue().length())
                    .thenComparing(Map.Entry::getKey))
            .toList();
    StringBuilder template = new StringBuilder();
    int position = 0;
    while (position < value.length()) {
      int from = position;
      Map.Entry<String, String> match =
          containedSettings.stream()
              .filter(e -> value.startsWith(e.getValue(), from))
              .findFirst()
              .orElse(null);
      if (match == null) {
        char next = value.charAt(position++);
        template.append(next == '@' ? "@@" : String.valueOf(next));
      } else {
        template.append("@{").append(match.getKey()).append('}');
        position += match.getValue().length();
      }
    }
    return template.toString();
  }

  private static String resolveReferences(String template, Map<String, String> sinkConfig) {
    return REFERENCE
        .matcher(template)
        .replaceAll(
            found ->
                Matcher.quoteReplacement(
                    found.group(1) == null
                        ? "@"
                        : Objects.toString(sinkConfig.get(found.group(1)), "")));
  }
}
