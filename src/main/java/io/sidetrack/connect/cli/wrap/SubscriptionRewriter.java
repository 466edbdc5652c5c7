package io.sidetrack.connect.cli.wrap;

import static java.util.stream.Collectors.joining;

import io.sidetrack.connect.delegate.DelegateConfig;
import io.sidetrack.connect.letter.journal.ConnectorDescription;
import io.sidetrack.connect.store.layout.TopicLayout;
import io.sidetrack.connect.text.CommaLists;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.config.ConfigTransformer;

/**
 * Keeps a wrapped connector from subscribing to Sidetrack's own topics, from which it would read
 * its failed records again as source records. The one exception is the replay topic, which a
 * connector reads for as long as it is wrapped.
 */
final class SubscriptionRewriter {
  private SubscriptionRewriter() {}

  /** The topics that a config lists in {@code topics}; empty if it uses {@code topics.regex}. */
  static List<String> topics(Map<String, String> config) {
    return CommaLists.split(ConnectorKeys.value(config, ConnectorKeys.TOPICS));
  }

  static void excludeOwnTopics(
      TopicLayout layout, Map<String, String> wrapped, List<String> notes) {
    List<String> sources = topics(wrapped);
    for (String ownTopic : ownTopicNames(layout, sources)) {
      if (sources.contains(ownTopic)) {
        throw new ConfigException(
            "The connector reads %s, a name that Sidetrack would use for a topic of its own. Add --set sidetrack.topic.prefix=OTHER."
                .formatted(ownTopic));
      }
    }
    narrowRegex(layout, wrapped, notes);
  }

  /** Keeps {@code topics.regex} from matching any of Sidetrack's topics. */
  static void narrowRegex(TopicLayout layout, Map<String, String> config, List<String> notes) {
    String regex = ConnectorKeys.value(config, ConnectorKeys.TOPICS_REGEX);
    if (ConfigTransformer.DEFAULT_PATTERN.matcher(regex).find()) {
      notes.add(
          "topics.regex holds a config provider's reference, so the worker's validation will check it.");
    } else if (!regex.isEmpty() && mayMatchOwnTopics(compile(regex), layout)) {
      config.put(ConnectorKeys.TOPICS_REGEX, excluding(ownTopicsPattern(layout), regex));
      notes.add(
          "Changed topics.regex to leave out Sidetrack's own topics, which it matched. Check that no"
              + " other connector's pattern matches %s*.".formatted(layout.prefix() + '-'));
    }
  }

  /** Call it after {@link #excludeOwnTopics}, which leaves out the replay topic too. */
  static void addReplayTopic(String replayTopic, Map<String, String> wrapped, List<String> notes) {
    String regex = ConnectorKeys.value(wrapped, ConnectorKeys.TOPICS_REGEX);
    String key = regex.isEmpty() ? ConnectorKeys.TOPICS : ConnectorKeys.TOPICS_REGEX;
    wrapped.put(
        key,
        regex.isEmpty()
            ? ConnectorKeys.value(wrapped, key).replaceFirst("[,\\s]+$", "") + ',' + replayTopic
            : DelegateConfig.patternOf(replayTopic) + '|' + regex);
    notes.add(
        "Added %s to %s. Retries and replays reach the sink through it, so the worker's consumer must be allowed to read it."
            .formatted(replayTopic, key));
  }

  /** Undoes {@link #addReplayTopic}, or whatever the user wrote to the same effect. */
  static void removeReplayTopic(String replayTopic, Map<String, String> plain, List<String> notes) {
    String regex = ConnectorKeys.value(plain, ConnectorKeys.TOPICS_REGEX);
    String key = regex.isEmpty() ? ConnectorKeys.TOPICS : ConnectorKeys.TOPICS_REGEX;
    if (regex.isEmpty() && !topics(plain).contains(replayTopic)) {
      notes.add(
          "Warning: topics does not list %s. Check the connector's name, and that the plain sink reads no replay topic."
              .formatted(replayTopic));
      return;
    }
    plain.put(
        key,
        regex.isEmpty()
            ? Stream.of(ConnectorKeys.value(plain, key).split(",", -1))
                .filter(topic -> !topic.strip().equals(replayTopic))
                .collect(joining(","))
                .strip()
            : withoutTopic(regex, replayTopic));
    notes.add(
        "Took %s out of %s: the plain sink would read Sidetrack's copies as new records."
            .formatted(replayTopic, key));
  }

  private static String withoutTopic(String regex, String topic) {
    String pattern = DelegateConfig.patternOf(topic);
    String rest = regex.startsWith(pattern + '|') ? regex.substring(pattern.length() + 1) : regex;
    boolean mayMatch =
        ConfigTransformer.DEFAULT_PATTERN.matcher(rest).find()
            ? rest.equals(regex)
            : compile(rest).matcher(topic).matches();
    return mayMatch ? excluding(pattern, rest) : rest;
  }

  private static String excluding(String pattern, String regex) {
    return "(?!(?:%s)$)(?:%s)".formatted(pattern, regex);
  }

  /**
   * Whether the regex could match one of Sidetrack's topics. If each source topic has its own DLQ,
   * the DLQ names are not known here, so the answer is yes unless the regex excludes them already.
   */
  private static boolean mayMatchOwnTopics(Pattern regex, TopicLayout layout) {
    boolean perTopic = layout.dlqTopic().contains(ConnectorDescription.TOPIC_PLACEHOLDER);
    return (perTopic && !regex.pattern().contains(ownTopicsPattern(layout)))
        || ownTopicNames(layout, List.of()).stream().anyMatch(regex.asMatchPredicate());
  }

  private static List<String> ownTopicNames(TopicLayout layout, List<String> sources) {
    return layout.newTopics(sources, 0, 0).stream().map(NewTopic::name).toList();
  }

  /** A regex for Sidetrack's own topics, which also matches retry topics that are added later. */
  private static String ownTopicsPattern(TopicLayout layout) {
    return Stream.of(
            layout.prefix() + "-retry-#",
            layout.dlqTopic(),
            layout.journalTopic(),
            layout.eventsTopic(),
            layout.replayTopic())
        .filter(name -> layout.hasReplayTopic() || !name.equals(layout.replayTopic()))
        .map(
            name ->
                name.replace(".", "[.]")
                    .replace("#", "[0-9]+")
                    .replace(ConnectorDescription.TOPIC_PLACEHOLDER, ".+"))
        .collect(joining("|"));
  }

  private static Pattern compile(String regex) {
    try {
      return Pattern.compile(regex);
    } catch (PatternSyntaxException e) {
      throw new ConfigException("topics.regex is not a regular expression: " + e.getDescription());
    }
  }
}
