package io.sidetrack.connect.store;

import static io.sidetrack.connect.text.Quoting.shellWord;

import java.util.Map;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.resource.ResourceType;

/** Writes the lines for Kafka's own tools that make, mend and grant what Sidetrack needs. */
public final class KafkaCommands {
  private final String servers;

  public KafkaCommands(String bootstrapServers) {
    this.servers = bootstrapServers;
  }

  public String create(NewTopic topic) {
    StringBuilder line = new StringBuilder(tool("topics"));
    line.append(" --create --topic ").append(shellWord(topic.name()));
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
        + shellWord(principal)
        + " --operation "
        + String.join(" --operation ", right.operationNames())
        + (right.type() == ResourceType.GROUP ? " --group " : " --topic ")
        + shellWord(right.name());
  }

  String alter(String topic, Map<String, String> configs) {
    return tool("configs")
        + " --alter --topic "
        + shellWord(topic)
        + " --add-config "
        + configs.entrySet().stream().map(Object::toString).collect(Collectors.joining(","));
  }

  String grow(String topic, int partitions) {
    return tool("topics") + " --alter --topic " + shellWord(topic) + " --partitions " + partitions;
  }

  String describe(String topic) {
    return tool("topics") + " --describe --topic " + shellWord(topic);
  }

  private String tool(String name) {
    return "kafka-" + name + ".sh --bootstrap-server " + shellWord(servers);
  }
}
