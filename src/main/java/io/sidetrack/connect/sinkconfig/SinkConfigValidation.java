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

/** Finds every mistake in a wrapped connector's config, and says what to type. */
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

  public static Config validate(Map<String, String> config) {
    return new SinkConfigValidation(config).checkAll();
  }

  private Config checkAll() {
    UnknownKeyFinder.find(config.keySet(), definition.names()).forEach(errors::add);
    if (errors.isEmpty()) {
      checkTopics(new SidetrackSinkConfig(config));
    }
    checkTaskGetsRawBytes();
    checkKafkaClientSettings();
    DelegateValidation.check(new DelegateConfig(config), errors::addIfFirst);
    return errors.toConfig();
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
          "These would run on raw bytes, and not on a retry. Put delegate. before transforms,"
              + " predicates and each of their keys.");
    }
  }

  private void checkKafkaClientSettings() {
    String autoCommit = "consumer.override.enable.auto.commit";
    if (Boolean.parseBoolean(valueOrEmpty(autoCommit))) {
      errors.add(autoCommit, "Remove it: the consumer would commit records that are not yet safe.");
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

  private void checkTopics(SidetrackSinkConfig parsed) {
    TopicLayout layout = parsed.topicLayout();
    if (layout.prefix().isEmpty()) {
      return;
    }
    Map<String, String> keysByTopic = new LinkedHashMap<>();
    layout.retryTopicNames().forEach(topic -> keysByTopic.put(topic, SinkConfigKeys.TOPIC_PREFIX));
    keysByTopic.put(layout.journalTopic(), SinkConfigKeys.TOPIC_PREFIX);
    addTopicOrReportClash(keysByTopic, layout.eventsTopic(), SinkConfigKeys.EVENTS_TOPIC);
    String regex = parsed.topicsRegex();
    List<String> sources = new ArrayList<>(parsed.topics());
    Predicate<String> subscribed = regex == null ? sources::contains : topicMatcher(regex);
    if (regex != null) {
      // Only the broker knows what matches, but the pattern's plain start often does.
      String start = regex.replace("\\.", "_dot_").replaceAll("^\\^|[^\\w-].*", "");
      String sample = start.replace("_dot_", ".");
      sources.add(sample + (subscribed.test(sample) && !sample.isEmpty() ? "" : "x"));
      sources.removeIf(subscribed.negate());
    }
    layout.dlqTopicsOf(sources).stream()
        .distinct()
        .forEach(topic -> addTopicOrReportClash(keysByTopic, topic, SinkConfigKeys.DLQ_TOPIC));
    keysByTopic.forEach(this::checkTopicName);
    List<String> covered = keysByTopic.keySet().stream().filter(subscribed).toList();
    if (!covered.isEmpty()) {
      errors.add(
          regex == null ? SinkTask.TOPICS_CONFIG : SinkTask.TOPICS_REGEX_CONFIG,
          "The subscription covers Sidetrack's own topics: %s. Subscribe to the source topics only, or give ours other names with %s, %s and %s."
              .formatted(
                  String.join(", ", covered),
                  SinkConfigKeys.TOPIC_PREFIX,
                  SinkConfigKeys.DLQ_TOPIC,
                  SinkConfigKeys.EVENTS_TOPIC));
    }
  }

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
                      ? ", with " + TOPIC_PLACEHOLDER + " if need be"
                      : ""));
    }
  }

  /** The worker reports a pattern that does not compile. */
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
