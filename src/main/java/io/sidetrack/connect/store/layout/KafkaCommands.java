package io.sidetrack.connect.store.layout;

import static io.sidetrack.connect.text.Quoting.shellWord;

import java.util.Map;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.resource.ResourceType;

/**
 * Builds the {@code kafka-topics.sh}, {@code kafka-configs.sh} and {@code kafka-acls.sh} command
 * lines that Sidetrack suggests to an operator. It does not run them.
 */
public final class KafkaCommands {
  private final String servers;

  public KafkaCommands(String bootstrapServers) {
    this.servers = bootstrapServers;
  }

  public String createTopicCommand(NewTopic topic) {
    StringBuilder command = new StringBuilder(commandPrefix("topics"));
    command.append(" --create --topic ").append(shellWord(topic.name()));
    command.append(" --partitions ").append(topic.numPartitions());
    if (topic.replicationFactor() > 0) {
      command.append(" --replication-factor ").append(topic.replicationFactor());
    }
    topic.configs().forEach((key, value) -> command.append(" --config ").append(key + '=' + value));
    return command.toString();
  }

  /** Returns the command that grants an ACL to a principal, such as {@code User:connect}. */
  public String grantAclCommand(String principal, RequiredAcl acl) {
    return commandPrefix("acls")
        + " --add --allow-principal "
        + shellWord(principal)
        + " --operation "
        + String.join(" --operation ", acl.operationNames())
        + (acl.type() == ResourceType.GROUP ? " --group " : " --topic ")
        + shellWord(acl.name());
  }

  /** Like {@link #grantAclCommand}, for every topic or group whose name starts with the ACL's. */
  public String grantPrefixedAclCommand(String principal, RequiredAcl acl) {
    return grantAclCommand(principal, acl) + " --resource-pattern-type prefixed";
  }

  public String alterTopicConfigCommand(String topic, Map<String, String> configs) {
    return commandPrefix("configs")
        + " --alter --topic "
        + shellWord(topic)
        + " --add-config "
        + configs.entrySet().stream().map(Object::toString).collect(Collectors.joining(","));
  }

  public String addPartitionsCommand(String topic, int partitions) {
    return commandPrefix("topics")
        + " --alter --topic "
        + shellWord(topic)
        + " --partitions "
        + partitions;
  }

  public String describeTopicCommand(String topic) {
    return commandPrefix("topics") + " --describe --topic " + shellWord(topic);
  }

  private String commandPrefix(String name) {
    return "kafka-" + name + ".sh --bootstrap-server " + shellWord(servers);
  }
}
