package io.sidetrack.connect.cli.wrap;

import io.sidetrack.connect.letter.journal.ConnectorDescription;
import io.sidetrack.connect.letter.record.Failure;
import io.sidetrack.connect.profile.BufferedProfile;
import io.sidetrack.connect.sinkconfig.SidetrackSinkConfig;
import io.sidetrack.connect.store.layout.KafkaCommands;
import io.sidetrack.connect.store.layout.RequiredAcl;
import io.sidetrack.connect.store.layout.TopicLayout;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.config.ConfigTransformer;
import org.apache.kafka.common.resource.ResourceType;
import org.jspecify.annotations.Nullable;

/**
 * Works out the topics and ACLs that wrapped connectors need, for {@code wrap --setup}. An
 * administrator creates them beforehand on a cluster where a connector may not create topics.
 */
public final class TopicAndAclSetup {
  private static final String API_VERSION = "kafka.strimzi.io/v1";
  private static final String NO_ACLS =
      "For the ACLs too, add --principal with the user that sidetrack.kafka.* logs in as.";
  private static final Pattern RESOURCE_NAME =
      Pattern.compile("[a-z0-9]([a-z0-9-]*[a-z0-9])?(\\.[a-z0-9]([a-z0-9-]*[a-z0-9])?)*");

  private static final String DEFAULT_GROUP_PREFIX = "connect-";

  private final Map<String, NewTopic> topics = new LinkedHashMap<>();
  private final Set<Grant> grants = new LinkedHashSet<>();
  private final Set<String> servers = new LinkedHashSet<>();
  private final List<String> notes = new ArrayList<>();
  private final @Nullable String sharedPrefix;

  /**
   * A connector to set up.
   *
   * @param sourceTopics the topics that {@code topics.regex} matches; empty to use the config's
   *     {@code topics}
   */
  public record Connector(Map<String, String> wrapped, List<String> sourceTopics) {}

  /** An ACL, either for one name or for every name that starts with it. */
  private record Grant(RequiredAcl acl, boolean prefixed) {}

  /**
   * Derives the topics and ACLs from wrapped configs.
   *
   * @param sharedPrefix if not null, one prefixed ACL covers Sidetrack's topics that start with it,
   *     and another covers Connect's consumer groups
   */
  public TopicAndAclSetup(List<Connector> connectors, @Nullable String sharedPrefix) {
    this.sharedPrefix = sharedPrefix;
    connectors.forEach(this::add);
    if (servers.size() > 1) {
      throw new ConfigException(
          "The connectors read from different Kafka clusters. Name those of one cluster at a time.");
    }
    notes.add(
        "max.message.bytes allows for source records of 1 MiB, Kafka's default. Raise it in"
            + " proportion if a source topic takes larger ones.");
    notes.add(
        "If a hosted cluster refuses segment.bytes, segment.ms or min.compaction.lag.ms, leave that"
            + " setting out, and if it caps max.message.bytes, use the cap. \"Hosted Kafka\" in"
            + " docs/production.md says what each costs, and which further permission some need.");
  }

  private void add(Connector connector) {
    Map<String, String> wrapped = connector.wrapped();
    String name = ConnectorKeys.value(wrapped, ConnectorKeys.NAME);
    if (name.isEmpty()) {
      throw new ConfigException("The topics are named after the connector. Add --name NAME.");
    }
    SidetrackSinkConfig settings = ConfigWrapper.parseSettings(wrapped);
    TopicLayout layout = settings.topicLayout();
    List<String> sources =
        layout.withoutReplayTopic(
            connector.sourceTopics().isEmpty()
                ? SubscriptionRewriter.topics(wrapped)
                : connector.sourceTopics());
    if (sources.isEmpty() || sources.stream().anyMatch(TopicAndAclSetup::hasProviderReference)) {
      sources = List.of();
      notes.add(
          "Warning: the config of %s does not name its source topics, so the ACLs for them%s are missing. Name them with --source-topics."
              .formatted(
                  name,
                  layout.dlqTopic().contains(ConnectorDescription.TOPIC_PLACEHOLDER)
                      ? " and their DLQs"
                      : ""));
    }
    layout
        .newTopics(sources, TopicLayout.DEFAULT_MAX_MESSAGE_BYTES, settings.maxHeaderBytes())
        .forEach(topic -> topics.putIfAbsent(topic.name(), topic));
    RequiredAcl.ofConnector(layout, sources, settings.consumerGroup())
        .forEach(acl -> grants.add(grantFor(acl)));
    servers.add(ConnectorKeys.value(wrapped, InheritedSettings.KAFKA_PREFIX + "bootstrap.servers"));
    if (layout.hasReplayTopic()) {
      notes.add(
          "The worker's consumer must be allowed to Read %s, as it is for the source topics. These ACLs cover that only if it logs in as the same user."
              .formatted(layout.replayTopic()));
      settings.bufferedProfile().flatMap(BufferedProfile::controlGroup).ifPresent(this::add);
    }
  }

  /** Kafka takes a group's offset only from a client that may read both the group and the topic. */
  private void add(BufferedProfile.ControlGroup control) {
    if (hasProviderReference(control.group() + control.topic())) {
      notes.add(
          "Warning: a config provider's reference names the sink's control group or topic, so their ACLs are missing. Allow Sidetrack's user to Read both.");
      return;
    }
    List<AclOperation> read = List.of(AclOperation.READ);
    grants.add(new Grant(new RequiredAcl(ResourceType.GROUP, control.group(), read), false));
    grants.add(new Grant(new RequiredAcl(ResourceType.TOPIC, control.topic(), read), false));
    notes.add(
        "Sidetrack needs Read on the sink's group %s and topic %s, to give that group its first offset. Without that it logs a warning, and a restart before the sink's first commit can lose records."
            .formatted(control.group(), control.topic()));
  }

  private Grant grantFor(RequiredAcl acl) {
    boolean onGroup = acl.type() == ResourceType.GROUP;
    if (sharedPrefix == null
        || !acl.name().startsWith(onGroup ? DEFAULT_GROUP_PREFIX : sharedPrefix)) {
      return new Grant(acl, false);
    }
    return new Grant(
        onGroup
            ? RequiredAcl.onGroup(DEFAULT_GROUP_PREFIX)
            : RequiredAcl.onTopic(
                sharedPrefix, AclOperation.READ, AclOperation.WRITE, AclOperation.DESCRIBE_CONFIGS),
        true);
  }

  private static boolean hasProviderReference(String text) {
    return ConfigTransformer.DEFAULT_PATTERN.matcher(text).find();
  }

  public List<String> notes() {
    return notes;
  }

  /**
   * Returns command lines for Kafka's own tools. ACLs are included only if a principal is given.
   */
  public String asShellCommands(@Nullable String principal) {
    String server = servers.iterator().next();
    if (hasProviderReference(server)) {
      throw new ConfigException(
          "The cluster's address is a config provider's reference. Add --bootstrap-server HOST:PORT.");
    }
    KafkaCommands commands = new KafkaCommands(server);
    List<String> lines =
        new ArrayList<>(topics.values().stream().map(commands::createTopicCommand).toList());
    if (principal == null) {
      notes.add(NO_ACLS);
    } else {
      String typed = principal.contains(":") ? principal : "User:" + principal;
      for (Grant grant : grants) {
        lines.add(
            grant.prefixed()
                ? commands.grantPrefixedAclCommand(typed, grant.acl())
                : commands.grantAclCommand(typed, grant.acl()));
      }
    }
    notes.add("On a secured cluster, add --command-config FILE to each command.");
    return String.join("\n", lines) + "\n";
  }

  /**
   * Returns a KafkaTopic for each topic, and a KafkaUser with the ACLs if a principal is given.
   *
   * @param file the connector's file, whose API version is kept if it is a Strimzi resource
   * @param cluster the name of the Kafka resource
   */
  public String asStrimziResources(
      @Nullable ConnectorFile file, String cluster, @Nullable String principal) {
    String apiVersion =
        file instanceof StrimziConnectorFile strimzi ? strimzi.apiVersion() : API_VERSION;
    StringBuilder text = new StringBuilder();
    for (NewTopic topic : topics.values()) {
      text.append(resourceYaml(apiVersion, "KafkaTopic", topic.name(), cluster, topicSpec(topic)));
    }
    if (principal == null) {
      notes.add(NO_ACLS);
    } else {
      Map<String, Object> authorization = orderedMap("type", "simple");
      authorization.put("acls", grants.stream().map(TopicAndAclSetup::aclRule).toList());
      String user = principal.replaceFirst("^User:", "").replaceFirst("^CN=", "");
      if (!RESOURCE_NAME.matcher(user).matches()) {
        throw new ConfigException(principal + " cannot be a KafkaUser. Give the resource's name.");
      }
      text.append(
          resourceYaml(
              apiVersion, "KafkaUser", user, cluster, orderedMap("authorization", authorization)));
      notes.add(
          "Warning: the KafkaUser holds Sidetrack's ACLs only. If %s exists, add them to its own: applying this would replace them."
              .formatted(user));
    }
    return text.toString();
  }

  private static Map<String, Object> topicSpec(NewTopic topic) {
    Map<String, Object> spec = orderedMap("topicName", topic.name());
    spec.put("partitions", topic.numPartitions());
    if (topic.replicationFactor() > 0) {
      spec.put("replicas", topic.replicationFactor());
    }
    spec.put("config", topic.configs());
    return spec;
  }

  private static Map<String, Object> aclRule(Grant grant) {
    RequiredAcl acl = grant.acl();
    Map<String, Object> resource = orderedMap("type", acl.type().name().toLowerCase(Locale.ROOT));
    resource.put("name", acl.name());
    resource.put("patternType", grant.prefixed() ? "prefix" : "literal");
    Map<String, Object> rule = orderedMap("resource", resource);
    rule.put("operations", acl.operationNames());
    return rule;
  }

  private static String resourceYaml(
      String apiVersion, String kind, String name, String cluster, Map<String, Object> spec) {
    Map<String, Object> metadata = orderedMap("name", resourceName(name));
    metadata.put("labels", Map.of("strimzi.io/cluster", cluster));
    Map<String, Object> resource = orderedMap("apiVersion", apiVersion);
    resource.put("kind", kind);
    resource.put("metadata", metadata);
    resource.put("spec", spec);
    return KubernetesYaml.toYaml(resource);
  }

  /**
   * Turns a topic's name into a valid resource name, since Kubernetes allows fewer characters than
   * Kafka. A hash of the original name keeps two topics from getting the same resource name.
   */
  private static String resourceName(String name) {
    if (RESOURCE_NAME.matcher(name).matches()) {
      return name;
    }
    String plain =
        name.toLowerCase(Locale.ROOT).replaceAll("[^a-z0-9]+", "-").replaceFirst("^-", "");
    return plain.substring(0, Math.min(plain.length(), 200)) + '-' + Failure.fingerprintOf(name);
  }

  private static Map<String, Object> orderedMap(String key, Object value) {
    return new LinkedHashMap<>(Map.of(key, value));
  }
}
