package io.sidetrack.connect.sinkconfig;

import static io.sidetrack.connect.letter.journal.ConnectorDescription.TOPIC_PLACEHOLDER;

import io.sidetrack.connect.config.ByteArrayConverterSettings;
import io.sidetrack.connect.config.ValidationErrors;
import io.sidetrack.connect.delegate.DelegateConfig;
import io.sidetrack.connect.delegate.DelegateValidation;
import io.sidetrack.connect.store.layout.TopicLayout;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;
import org.apache.kafka.clients.admin.AdminClientConfig;
import org.apache.kafka.common.config.Config;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigValue;
import org.apache.kafka.connect.sink.SinkTask;

/**
 * Implements {@code SidetrackSinkConnector.validate}. It reports each mistake under its key, with a
 * message that says how to fix it.
 */
public final class SinkConfigValidation {
  private static final String TOPIC_NAME = "[a-zA-Z0-9._-]{1,249}";

  private final Map<String, String> config;
  private final ConfigDef definition;
  private final ValidationErrors errors;

  private SinkConfigValidation(Map<String, String> given) {
    config = new HashMap<>(given);
    config.values().removeIf(Objects::isNull);
    definition = SidetrackSinkConfig.definitionFor(config);
    errors = new ValidationErrors(definition, config);
  }

  /** Checks the config by itself and then, if it has no mistake, against the cluster. */
  public static Config validate(Map<String, String> config) {
    SinkConfigValidation validation = new SinkConfigValidation(config);
    validation.checkSettings();
    validation.checkAgainstCluster();
    return validation.errors.toConfig();
  }

  /** Makes the checks that need no cluster. */
  static Config validateSettings(Map<String, String> config) {
    SinkConfigValidation validation = new SinkConfigValidation(config);
    validation.checkSettings();
    return validation.errors.toConfig();
  }

  /** Whose a topic is depends on the connector's name, which a form may not have yet. */
  private void checkAgainstCluster() {
    if (errors.isEmpty() && !valueOrEmpty("name").isEmpty()) {
      ClusterValidation.check(new SidetrackSinkConfig(config).storeSettings(0), errors::add);
    }
  }

  private void checkSettings() {
    UnknownKeyFinder.find(config.keySet(), definition.names()).forEach(errors::add);
    if (errors.isEmpty()) {
      checkTopics(SidetrackSinkConfig.withoutModeCheck(config));
    }
    ModeCheck.findMistakes(config).forEach(errors::addIfFirst);
    ConcurrencyCheck.findMistakes(config).forEach(errors::addIfFirst);
    checkTaskGetsRawBytes();
    checkKafkaClientSettings();
    DelegateValidation.check(new DelegateConfig(config), errors::addIfFirst);
  }

  private void checkTaskGetsRawBytes() {
    for (String key : ByteArrayConverterSettings.CONVERTER_KEYS) {
      String given = valueOrEmpty(key);
      if (!ByteArrayConverterSettings.isClassNameOrAlias(given)) {
        errors.add(
            key,
            "Set %s=%s, since Sidetrack keeps the original bytes. The sink's own converter goes in delegate.%s%s."
                .formatted(
                    key,
                    ByteArrayConverterSettings.CLASS_NAME,
                    key,
                    given.isEmpty() ? "" : "=" + given));
      }
    }
    if (!valueOrEmpty("transforms").isEmpty()) {
      errors.add(
          "transforms",
          "Top-level transforms would get raw bytes, and would not run when a record is retried."
              + " Put delegate. before transforms, predicates and each of their keys.");
    }
  }

  private void checkKafkaClientSettings() {
    String autoCommit = "consumer.override.enable.auto.commit";
    if (Boolean.parseBoolean(valueOrEmpty(autoCommit))) {
      errors.add(
          autoCommit,
          "Remove it. With auto-commit, the consumer would commit records that have been neither delivered nor set aside.");
    }
    Map<String, String> client = new HashMap<>();
    config.forEach(
        (key, value) -> {
          if (key.startsWith(SinkConfigKeys.KAFKA_CLIENT_PREFIX)) {
            client.put(key.substring(SinkConfigKeys.KAFKA_CLIENT_PREFIX.length()), value);
          }
        });
    for (ConfigValue value : AdminClientConfig.configDef().validate(client)) {
      if (client.containsKey(value.name())) {
        value
            .errorMessages()
            .forEach(
                error ->
                    errors.addIfFirst(SinkConfigKeys.KAFKA_CLIENT_PREFIX + value.name(), error));
      }
    }
  }

  /**
   * Checks that Sidetrack's topics have valid and distinct names, and that the connector does not
   * subscribe to any of them but the replay topic.
   */
  private void checkTopics(SidetrackSinkConfig parsed) {
    TopicLayout layout = parsed.topicLayout();
    if (layout.prefix().isEmpty()) {
      return;
    }
    Map<String, String> keysByTopic = new LinkedHashMap<>();
    layout.retryTopicNames().forEach(topic -> keysByTopic.put(topic, SinkConfigKeys.TOPIC_PREFIX));
    keysByTopic.put(layout.journalTopic(), SinkConfigKeys.TOPIC_PREFIX);
    if (layout.hasReplayTopic()) {
      keysByTopic.put(layout.replayTopic(), SinkConfigKeys.TOPIC_PREFIX);
    }
    addTopicOrReportClash(keysByTopic, layout.eventsTopic(), SinkConfigKeys.EVENTS_TOPIC);
    String regex = parsed.topicsRegex();
    List<String> sources = new ArrayList<>(parsed.topics());
    Predicate<String> subscribed = regex == null ? sources::contains : topicMatcher(regex);
    if (regex != null) {
      String replayChoice = DelegateConfig.patternOf(layout.replayTopic()) + '|';
      boolean namesReplayTopic = layout.hasReplayTopic() && regex.startsWith(replayChoice);
      sources.add(
          guessMatchingTopic(
              namesReplayTopic ? regex.substring(replayChoice.length()) : regex, subscribed));
      sources.removeIf(subscribed.negate());
    }
    sources.removeIf(layout::isReplayTopic);
    layout.dlqTopicsOf(sources).stream()
        .distinct()
        .forEach(topic -> addTopicOrReportClash(keysByTopic, topic, SinkConfigKeys.DLQ_TOPIC));
    keysByTopic.forEach(this::checkTopicName);
    List<String> covered =
        layout.withoutReplayTopic(keysByTopic.keySet()).stream().filter(subscribed).toList();
    if (!covered.isEmpty()) {
      errors.add(
          regex == null ? SinkTask.TOPICS_CONFIG : SinkTask.TOPICS_REGEX_CONFIG,
          "The subscription covers Sidetrack's own topics: %s. Subscribe to the source topics only, or rename Sidetrack's topics with %s, %s and %s."
              .formatted(
                  String.join(", ", covered),
                  SinkConfigKeys.TOPIC_PREFIX,
                  SinkConfigKeys.DLQ_TOPIC,
                  SinkConfigKeys.EVENTS_TOPIC));
    }
  }

  /**
   * Guesses a topic name that {@code topics.regex} matches, so that the name of a per-topic DLQ can
   * be checked. Only the broker knows the real topics, but the literal start of the pattern often
   * matches, alone or with one more letter.
   */
  private static String guessMatchingTopic(String regex, Predicate<String> subscribed) {
    String start = regex.replace("\\.", "_dot_").replaceAll("^\\^|[^\\w-].*", "");
    String literalStart = start.replace("_dot_", ".");
    return literalStart + (subscribed.test(literalStart) && !literalStart.isEmpty() ? "" : "x");
  }

  /**
   * Reports an error if two of Sidetrack's topics would have the same name.
   *
   * @param keysByTopic the topics so far, each with the setting that its name comes from. This
   *     topic is added, with {@code key} if that is set, or else with the topic prefix setting.
   * @param key the setting that can name this topic, and under which the error is reported
   */
  private void addTopicOrReportClash(Map<String, String> keysByTopic, String topic, String key) {
    if (keysByTopic.putIfAbsent(
            topic, valueOrEmpty(key).isEmpty() ? SinkConfigKeys.TOPIC_PREFIX : key)
        != null) {
      errors.addIfFirst(key, "Sidetrack uses " + topic + " for something else. Give another name.");
    }
  }

  private void checkTopicName(String topic, String key) {
    if (!topic.matches(TOPIC_NAME)) {
      errors.addIfFirst(
          key,
          "'%s' cannot be a topic's name. Set %s to up to 240 letters, digits, '.', '_' and '-'%s."
              .formatted(
                  topic,
                  key,
                  key.equals(SinkConfigKeys.DLQ_TOPIC)
                      ? ", and optionally " + TOPIC_PLACEHOLDER
                      : ""));
    }
  }

  /**
   * A pattern that does not compile matches nothing here, because the worker reports that error.
   */
  private static Predicate<String> topicMatcher(String regex) {
    try {
      return Pattern.compile(regex).asMatchPredicate();
    } catch (PatternSyntaxException e) {
      return topic -> false;
    }
  }

  private String valueOrEmpty(String key) {
    return config.getOrDefault(key, "").strip();
  }
}
