package io.sidetrack.connect.cli.fleet;

import io.sidetrack.connect.cli.wrap.ConfigWrapper;
import io.sidetrack.connect.cli.wrap.ConnectorKeys;
import io.sidetrack.connect.rest.ConnectorInfo;
import io.sidetrack.connect.store.task.StoreSettings;
import io.sidetrack.connect.store.tools.TopicNames;
import io.sidetrack.connect.text.CommaLists;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;
import org.apache.kafka.common.config.ConfigException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The topic names that the cluster's connectors use, whether or not those topics exist yet. Kafka
 * cannot tell of a DLQ that has had no letter, nor of the topics of a connector that was wrapped
 * while it was paused.
 */
final class TopicUses {
  private static final Logger log = LoggerFactory.getLogger(TopicUses.class);

  /** Each name that a config mentions, with the setting that does. */
  private final Map<String, String> mentions = new HashMap<>();

  /** Each topic of a wrapped connector, with that connector's name. */
  private final Map<String, String> owners = new HashMap<>();

  private final Map<String, Pattern> subscriptions = new LinkedHashMap<>();

  TopicUses(Collection<ConnectorInfo> connectors) {
    for (ConnectorInfo connector : connectors) {
      try {
        if (!isMeantToReadSidetracksTopics(connector)) {
          addConfig(connector);
        }
        if (connector.isWrapped()) {
          reserve(ConfigWrapper.parseSettings(connector.config()).storeSettings(0));
        }
      } catch (ConfigException | PatternSyntaxException e) {
        log.debug("Only a worker can tell all the topics of {}", connector.name());
      }
    }
  }

  private static boolean isMeantToReadSidetracksTopics(ConnectorInfo connector) {
    return FleetPlanner.isNotifier(connector)
        || connector.config().values().stream()
            .anyMatch(value -> value.strip().matches(".*(DescribeFailure|ReprocessorSource.*)"));
  }

  /**
   * Each connector has its own keys for the topics that it writes, but they have that word in them.
   */
  private void addConfig(ConnectorInfo connector) {
    connector
        .config()
        .forEach(
            (key, value) -> {
              if (key.contains("topic") && !key.startsWith("sidetrack.")) {
                for (String topic : CommaLists.split(value)) {
                  mentions.put(topic, key + " of connector " + connector.name());
                }
              }
            });
    String regex = ConnectorKeys.value(connector.config(), ConnectorKeys.TOPICS_REGEX);
    if (!regex.isEmpty()) {
      subscriptions.put(connector.name(), Pattern.compile(regex));
    }
  }

  /** Notes the topics of a connector that is wrapped, or is about to be. */
  void reserve(StoreSettings connector) {
    connector
        .layout()
        .newTopics(connector.topics(), 0, 0)
        .forEach(topic -> owners.putIfAbsent(topic.name(), connector.connector()));
  }

  /** Why this connector cannot have a topic of this name, as a clause that follows the name. */
  Optional<String> findUse(String topic, String connector) {
    return find(owners, topic)
        .filter(owner -> !owner.equals(connector))
        .map(owner -> "is for connector " + owner)
        .or(() -> find(mentions, topic).map(setting -> "is named in " + setting));
  }

  /** The other connectors whose {@code topics.regex} would make them read one of these topics. */
  List<String> findReaders(List<String> topics, String connector) {
    return subscriptions.entrySet().stream()
        .filter(other -> !other.getKey().equals(connector))
        .filter(other -> topics.stream().anyMatch(other.getValue().asMatchPredicate()))
        .map(Map.Entry::getKey)
        .toList();
  }

  private static Optional<String> find(Map<String, String> byTopic, String topic) {
    return byTopic.entrySet().stream()
        .filter(entry -> TopicNames.collide(entry.getKey(), topic))
        .map(Map.Entry::getValue)
        .findFirst();
  }
}
