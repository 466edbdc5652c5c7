package io.sidetrack.connect.cli.wrap;

import static java.util.stream.Collectors.joining;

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
 * its failed records again as source records.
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
    String regex = ConnectorKeys.value(wrapped, ConnectorKeys.TOPICS_REGEX);
    if (ConfigTransformer.DEFAULT_PATTERN.matcher(regex).find()) {
      notes.add(
          "topics.regex holds a config provider's reference, so the worker's validation will check it.");
    } else if (!regex.isEmpty() && mayMatchOwnTopics(compile(regex), layout)) {
      wrapped.put(
          ConnectorKeys.TOPICS_REGEX,
          "(?!(?:%s)$)(?:%s)".formatted(ownTopicsPattern(layout), regex));
      notes.add(
          "Changed topics.regex to leave out Sidetrack's own topics, which it matched. Check that no"
              + " other connector's pattern matches %s*.".formatted(layout.prefix() + '-'));
    }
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
            layout.eventsTopic())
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
