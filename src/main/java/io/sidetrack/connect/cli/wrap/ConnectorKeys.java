package io.sidetrack.connect.cli.wrap;

import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The names of the connector config keys that wrapping and unwrapping treat specially, and helpers
 * that read their values as Connect does.
 */
public final class ConnectorKeys {
  static final String NAME = "name";
  public static final String CONNECTOR_CLASS = "connector.class";
  static final String CONNECTOR_VERSION = "connector.plugin.version";
  static final String TASKS_MAX = "tasks.max";
  static final String TOPICS = "topics";
  public static final String TOPICS_REGEX = "topics.regex";
  static final String CONSUMER_OVERRIDE = "consumer.override.";
  static final String KEY_CONVERTER = "key.converter";
  static final String VALUE_CONVERTER = "value.converter";
  static final String HEADER_CONVERTER = "header.converter";

  static final String DELEGATE = "delegate.";
  static final String SIDETRACK = "sidetrack.";
  public static final String TOPIC_PREFIX = SIDETRACK + "topic.prefix";
  public static final String ORDERING = SIDETRACK + "ordering";
  public static final String ALLOW_UNTESTED = SIDETRACK + "buffered.allow.untested";

  private static final List<String> KEYS_READ_BY_WORKER =
      List.of(NAME, TASKS_MAX, "tasks.max.enforce", TOPICS, TOPICS_REGEX, "config.action.reload");
  private static final List<String> PREFIXES_READ_BY_WORKER =
      List.of(CONSUMER_OVERRIDE, "producer.override.", "admin.override.");

  private ConnectorKeys() {}

  /**
   * Whether the worker reads this key itself. Such a key is the same in a plain config and in a
   * wrapped one.
   */
  static boolean isReadByWorker(String key) {
    return KEYS_READ_BY_WORKER.contains(key)
        || PREFIXES_READ_BY_WORKER.stream().anyMatch(key::startsWith);
  }

  /**
   * Returns the key that this setting had in the original file, so that the setting's comments and
   * spelling can be kept. That key may differ from the given key by the {@code delegate.} prefix,
   * and must have the same value. Returns null if the setting is new or its value has changed.
   */
  static @Nullable String originalKey(Map<String, String> original, String key, String value) {
    String other = key.startsWith(DELEGATE) ? key.substring(DELEGATE.length()) : DELEGATE + key;
    return Stream.of(key, other)
        .filter(k -> value.equals(original.get(k)))
        .findFirst()
        .orElse(null);
  }

  /** A value as Connect reads it: without the spaces around it, and empty if it is not set. */
  public static String value(Map<String, String> config, String key) {
    return config.getOrDefault(key, "").strip();
  }

  /** Replaces each character that a topic's name may not have with an underscore. */
  public static String toTopicPrefix(String connector) {
    return connector.replaceAll("[^a-zA-Z0-9._-]", "_");
  }

  /** The value in lower case, for booleans and enumerations. */
  static String lowerCaseValue(Map<String, String> config, String key) {
    return value(config, key).toLowerCase(Locale.ROOT);
  }
}
