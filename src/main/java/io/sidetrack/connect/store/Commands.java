package io.sidetrack.connect.store;

import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.resource.ResourceType;

/** Writes the lines for Kafka's own tools that make, mend and grant what Sidetrack needs. */
public final class Commands {
  private static final Pattern PLAIN_WORD = Pattern.compile("[\\w.,:=/@-]+");

  private final String servers;

  public Commands(String bootstrapServers) {
    this.servers = bootstrapServers;
  }

  public String create(NewTopic topic) {
    StringBuilder line = new StringBuilder(tool("topics"));
    line.append(" --create --topic ").append(word(topic.name()));
    line.append(" --partitions ").append(topic.numPartitions());
    if (topic.replicationFactor() > 0) {
      line.append(" --replication-factor ").append(topic.replicationFactor());
    }
    topic.configs().forEach((key, value) -> line.append(" --config ").append(key + '=' + value));
    return line.toString();
  }

  /** Takes a principal such as {@code User:connect}. */
  public String grant(String principal, Right right) {
    return tool("acls")
        + " --add --allow-principal "
        + word(principal)
        + " --operation "
        + String.join(" --operation ", right.operationNames())
        + (right.type() == ResourceType.GROUP ? " --group " : " --topic ")
        + word(right.name());
  }

  String alter(String topic, Map<String, String> configs) {
    return tool("configs")
        + " --alter --topic "
        + word(topic)
        + " --add-config "
        + configs.entrySet().stream().map(Object::toString).collect(Collectors.joining(","));
  }

  String grow(String topic, int partitions) {
    return tool("topics") + " --alter --topic " + word(topic) + " --partitions " + partitions;
  }

  String describe(String topic) {
    return tool("topics") + " --describe --topic " + word(topic);
  }

  private String tool(String name) {
    return "kafka-" + name + ".sh --bootstrap-server " + word(servers);
  }

  private static String word(String text) {
    return PLAIN_WORD.matcher(text).matches() ? text : "'" + text.replace("'", "'\\''") + "'";
  }
}
