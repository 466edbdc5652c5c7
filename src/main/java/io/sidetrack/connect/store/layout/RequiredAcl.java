package io.sidetrack.connect.store.layout;

import static java.util.stream.Collectors.joining;
import static org.apache.kafka.common.acl.AclOperation.DESCRIBE;
import static org.apache.kafka.common.acl.AclOperation.DESCRIBE_CONFIGS;
import static org.apache.kafka.common.acl.AclOperation.READ;
import static org.apache.kafka.common.acl.AclOperation.WRITE;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.resource.ResourceType;

/** The operations that Sidetrack's Kafka clients must be allowed on one topic or group. */
public record RequiredAcl(ResourceType type, String name, List<AclOperation> operations) {

  /**
   * Returns the fewest ACLs that the principal in {@code sidetrack.kafka.*} needs if the topics
   * already exist. The ACLs that the worker's own clients need for any connector are not included.
   */
  public static List<RequiredAcl> ofConnector(
      TopicLayout layout, List<String> sources, String group) {
    List<RequiredAcl> acls = new ArrayList<>();
    layout
        .withoutReplayTopic(sources)
        .forEach(source -> acls.add(onTopic(source, DESCRIBE, DESCRIBE_CONFIGS)));
    acls.add(onTopic(layout.journalTopic(), READ, WRITE, DESCRIBE_CONFIGS));
    layout
        .failedRecordTopics(sources)
        .forEach(topic -> acls.add(onTopic(topic, READ, WRITE, DESCRIBE_CONFIGS)));
    acls.add(onTopic(layout.eventsTopic(), WRITE));
    acls.add(onGroup(group));
    return acls;
  }

  public static RequiredAcl onTopic(String topic, AclOperation... operations) {
    return new RequiredAcl(ResourceType.TOPIC, topic, List.of(operations));
  }

  public static RequiredAcl onGroup(String group) {
    return new RequiredAcl(ResourceType.GROUP, group, List.of(DESCRIBE));
  }

  /**
   * Returns this ACL without the operations that are already allowed, or empty if all are allowed.
   */
  public Optional<RequiredAcl> without(Set<AclOperation> allowed) {
    List<AclOperation> missing =
        operations.stream().filter(operation -> !allowed.contains(operation)).toList();
    return missing.isEmpty() ? Optional.empty() : Optional.of(new RequiredAcl(type, name, missing));
  }

  /**
   * Returns the operations as Kafka's tools and Strimzi spell them, such as {@code
   * DescribeConfigs}.
   */
  public List<String> operationNames() {
    return operations.stream().map(RequiredAcl::toToolName).toList();
  }

  private static String toToolName(AclOperation operation) {
    return Stream.of(operation.name().split("_"))
        .map(word -> word.charAt(0) + word.substring(1).toLowerCase(Locale.ROOT))
        .collect(joining());
  }

  @Override
  public String toString() {
    return String.join(", ", operationNames())
        + " on "
        + type.name().toLowerCase(Locale.ROOT)
        + " "
        + name;
  }
}
