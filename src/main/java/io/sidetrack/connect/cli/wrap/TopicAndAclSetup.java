package io.sidetrack.connect.cli.wrap;

import io.sidetrack.connect.letter.journal.ConnectorDescription;
import io.sidetrack.connect.letter.record.Failure;
import io.sidetrack.connect.sinkconfig.SidetrackSinkConfig;
import io.sidetrack.connect.store.layout.KafkaCommands;
import io.sidetrack.connect.store.layout.RequiredAcl;
import io.sidetrack.connect.store.layout.TopicLayout;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.config.ConfigTransformer;
import org.jspecify.annotations.Nullable;

/**
 * Works out the topics and ACLs that a wrapped connector needs, for {@code wrap --setup}. An
 * administrator creates them beforehand on a cluster where the connector may not create topics.
 */
public final class TopicAndAclSetup {
  private static final String API_VERSION = "kafka.strimzi.io/v1";
  private static final String NO_ACLS =
      "For the ACLs too, add --principal with the user that sidetrack.kafka.* logs in as.";
  private static final Pattern RESOURCE_NAME =
      Pattern.compile("[a-z0-9]([a-z0-9-]*[a-z0-9])?(\\.[a-z0-9]([a-z0-9-]*[a-z0-9])?)*");

  private final List<NewTopic> topics;
  private final List<RequiredAcl> acls;
  private final String servers;
  private final List<String> notes = new ArrayList<>();

  /**
   * Derives the topics and ACLs from a wrapped config.
   *
   * @param sourceTopics the topics that the user says {@code topics.regex} matches; empty to use
   *     the config's {@code topics}
   */
  public TopicAndAclSetup(Map<String, String> wrapped, List<String> sourceTopics) {
    if (ConnectorKeys.value(wrapped, ConnectorKeys.NAME).isEmpty()) {
      throw new ConfigException("The topics are named after the connector. Add --name NAME.");
    }
    SidetrackSinkConfig settings = ConfigWrapper.parseSettings(wrapped);
    TopicLayout layout = settings.topicLayout();
    List<String> sources =
        sourceTopics.isEmpty() ? SubscriptionRewriter.topics(wrapped) : sourceTopics;
    if (sources.isEmpty() || sources.stream().anyMatch(TopicAndAclSetup::hasProviderReference)) {
      sources = List.of();
      notes.add(
          "Warning: the config does not name its source topics, so the ACLs for them%s are missing. Name them with --source-topics."
              .formatted(
                  layout.dlqTopic().contains(ConnectorDescription.TOPIC_PLACEHOLDER)
                      ? " and their DLQs"
                      : ""));
    }
    topics =
        layout.newTopics(sources, TopicLayout.DEFAULT_MAX_MESSAGE_BYTES, settings.maxHeaderBytes());
    acls = RequiredAcl.ofConnector(layout, sources, settings.consumerGroup());
    servers = ConnectorKeys.value(wrapped, InheritedSettings.KAFKA_PREFIX + "bootstrap.servers");
    notes.add(
        "max.message.bytes allows for source records of 1 MiB, Kafka's default. Raise it in"
            + " proportion if a source topic takes larger ones.");
    notes.add(
        "If a hosted cluster refuses segment.bytes, segment.ms or min.compaction.lag.ms, leave that"
            + " setting out, and if it caps max.message.bytes, use the cap. \"Hosted Kafka\" in"
            + " docs/production.md says what each costs, and which further permission some need.");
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
    if (hasProviderReference(servers)) {
      throw new ConfigException(
          "The cluster's address is a config provider's reference. Add --bootstrap-server HOST:PORT.");
    }
    KafkaCommands commands = new KafkaCommands(servers);
    List<String> lines =
        new ArrayList<>(topics.stream().map(commands::createTopicCommand).toList());
    if (principal == null) {
      notes.add(NO_ACLS);
    } else {
      String typed = principal.contains(":") ? principal : "User:" + principal;
      acls.forEach(acl -> lines.add(commands.grantAclCommand(typed, acl)));
    }
    notes.add("On a secured cluster, add --command-config FILE to each command.");
    return String.join("\n", lines) + "\n";
  }

  /**
   * Returns a KafkaTopic for each topic, and a KafkaUser with the ACLs if a principal is given.
   *
   * @param cluster the name of the Kafka resource
   */
  public String asStrimziResources(ConnectorFile file, String cluster, @Nullable String principal) {
    String apiVersion =
        file instanceof StrimziConnectorFile strimzi ? strimzi.apiVersion() : API_VERSION;
    StringBuilder text = new StringBuilder();
    for (NewTopic topic : topics) {
      text.append(resourceYaml(apiVersion, "KafkaTopic", topic.name(), cluster, topicSpec(topic)));
    }
    if (principal == null) {
      notes.add(NO_ACLS);
    } else {
      Map<String, Object> authorization = orderedMap("type", "simple");
      authorization.put("acls", acls.stream().map(TopicAndAclSetup::aclRule).toList());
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

  private static Map<String, Object> aclRule(RequiredAcl acl) {
    Map<String, Object> resource = orderedMap("type", acl.type().name().toLowerCase(Locale.ROOT));
    resource.put("name", acl.name());
    resource.put("patternType", "literal");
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
