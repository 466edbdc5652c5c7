package io.sidetrack.connect.cli.fleet;

import io.sidetrack.connect.cli.io.BadInputException;
import io.sidetrack.connect.cli.wrap.ConnectorKeys;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What {@code --topic-prefix} asks for. At most one of the two is set.
 *
 * @param exact the whole prefix of one connector's topics
 * @param shared the text to put before each connector's name
 */
public record TopicPrefixOption(@Nullable String exact, @Nullable String shared) {
  /** A value is shared if it ends in a separator, or if several connectors could get it. */
  public static TopicPrefixOption parse(@Nullable String typed, boolean oneConnector) {
    if (typed == null) {
      return new TopicPrefixOption(null, null);
    }
    String prefix = typed.strip();
    if (!prefix.matches("[a-zA-Z0-9._-]{1,100}")) {
      throw new BadInputException(
          "--topic-prefix takes up to 100 letters, digits, '.', '_' and '-', as in sidetrack.");
    }
    if (prefix.matches(".*[._-]")) {
      return new TopicPrefixOption(null, prefix);
    }
    return oneConnector
        ? new TopicPrefixOption(prefix, null)
        : new TopicPrefixOption(null, prefix + '.');
  }

  /** Sets the prefix in the config of a file, for which no cluster is asked whether it is free. */
  public void applyTo(Map<String, String> config) {
    if (exact != null) {
      config.put(ConnectorKeys.TOPIC_PREFIX, exact);
    } else if (shared != null) {
      String name = ConnectorKeys.value(config, "name");
      if (name.isEmpty()) {
        throw new BadInputException("The connector's name follows that prefix. Add --name NAME.");
      }
      config.put(ConnectorKeys.TOPIC_PREFIX, shared + ConnectorKeys.toTopicPrefix(name));
    }
  }
}
