package io.sidetrack.connect.triage.admin;

import static org.apache.kafka.common.acl.AclOperation.DESCRIBE_CONFIGS;
import static org.apache.kafka.common.acl.AclOperation.READ;

import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.journal.ConnectorDescription;
import io.sidetrack.connect.rest.ConnectorInfo;
import io.sidetrack.connect.store.ClusterException;
import io.sidetrack.connect.store.check.TopicOwnerFinder;
import io.sidetrack.connect.store.check.TopicRequirement;
import io.sidetrack.connect.store.layout.RequiredAcl;
import io.sidetrack.connect.store.layout.TopicLayout;
import io.sidetrack.connect.store.layout.TopicRole;
import io.sidetrack.connect.store.tools.ClusterClient;
import io.sidetrack.connect.text.CommaLists;
import io.sidetrack.connect.text.Quoting;
import io.sidetrack.connect.triage.TriageException;
import io.sidetrack.connect.triage.health.ConnectView;
import io.sidetrack.connect.triage.health.ConnectorHealth;
import io.sidetrack.connect.triage.health.DeliveryState;
import io.sidetrack.connect.triage.query.CaseSummary;
import io.sidetrack.connect.triage.query.WrappedConnector;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Works out how to retire a connector that is no longer wrapped, and does so.
 *
 * <p>The journal is always deleted, since it is what makes the connector known to the tools. Any
 * other topic is deleted only if it is provably the connector's, and no other connector uses it.
 */
public final class ForgetPlanner {
  private static final Logger log = LoggerFactory.getLogger(ForgetPlanner.class);

  private final ClusterClient cluster;
  private final DlqAdmin admin;
  private final ConnectView connect;
  private long plannedVersion;

  public ForgetPlanner(ClusterClient cluster, DlqAdmin admin, ConnectView connect) {
    this.cluster = cluster;
    this.admin = admin;
    this.connect = connect;
  }

  /**
   * Changes nothing.
   *
   * @throws TriageException if the connector is still wrapped, or may be running wrapped
   */
  public ForgetPlan plan() {
    List<String> warnings = new ArrayList<>(requireNotWrapped());
    warnings.addAll(admin.journalWarnings());
    plannedVersion = admin.journal().version();
    WrappedConnector connector = admin.connector();
    Set<String> visible = cluster.listTopics();
    List<WrappedConnector> others =
        WrappedConnector.findAll(cluster).stream()
            .filter(other -> !other.journal().equals(connector.journal()))
            .toList();
    requireAclsToCheckRetryTopics();
    List<ForgetPlan.Topic> topics = new ArrayList<>();
    rolesByTopic(visible)
        .forEach((topic, role) -> planTopic(topic, role, others, visible).ifPresent(topics::add));
    topics.add(new ForgetPlan.Topic(connector.journal(), null));
    log.debug(
        "The plan to forget {} is {}", Quoting.forLog(connector.name()), Quoting.forLog(topics));
    List<CaseSummary> cases = admin.journal().cases();
    List<String> existing = topics.stream().map(ForgetPlan.Topic::name).toList();
    List<RecordAddress> archived = connector.hasEventsTopic() ? admin.findArchived() : List.of();
    return new ForgetPlan(
        topics,
        cases,
        cases.stream().filter(c -> existing.contains(c.entry().at().topic())).toList(),
        archived.stream().filter(letter -> existing.contains(letter.topic())).toList(),
        warnings);
  }

  /** Deletes what the plan says, unless a task has written to the journal since it was made. */
  public void deleteTopics(ForgetPlan plan) {
    admin.journal().refresh();
    if (admin.journal().version() != plannedVersion) {
      throw new TriageException(
          "A task has written to %s meanwhile, so nothing was deleted. Run the command again."
              .formatted(admin.connector().journal()));
    }
    plan.topicsToDelete().forEach(cluster::deleteTopic);
  }

  /** Returns a warning if the connector does not run, but may still exist. */
  private List<String> requireNotWrapped() {
    ConnectorHealth health = admin.readHealth(connect);
    String name = admin.connector().name();
    if (health.wrapping() == ConnectorHealth.Wrapping.NOT_WRAPPED) {
      return health.state() == DeliveryState.DELETED
          ? List.of(
              "If several Connect clusters share this Kafka, make sure that none of the others has a stopped or failed %s."
                  .formatted(name))
          : List.of();
    } else if (health.state().isRetired()) {
      throw new TriageException(
          "Connect says that %s, but in Kafka a wrapped task still has its partitions. Check that --connect-url and --bootstrap-server belong together, or wait until the sink has committed."
              .formatted(health.summary(name)));
    } else if (health.wrapping() == ConnectorHealth.Wrapping.WRAPPED) {
      throw new TriageException(
          "%s, and is still wrapped. Unwrap or delete the connector first.%s"
              .formatted(
                  health.summary(name),
                  connect.hasAnswered() ? "" : " If you just have, add --connect-url."));
    } else if (health.hasMembers()) {
      throw new TriageException(
          "%s has running tasks, and Kafka does not show whether they are wrapped. Give the --connect-url of the cluster that runs it."
              .formatted(name));
    }
    return List.of(
        "Kafka alone cannot tell a deleted connector from one that is stopped or has failed. If %s may still be wrapped, add --connect-url."
            .formatted(name));
  }

  /**
   * Without these ACLs the journal would go and all else stay, out of reach of another run. A DLQ
   * or an events topic may be another's, so none is asked for on those.
   */
  private void requireAclsToCheckRetryTopics() {
    ConnectorDescription description = admin.connector().description();
    cluster.requireTopicAcls(
        "check the connector's topics",
        Stream.concat(description.retryTopics().stream(), admin.connector().replayTopic().stream())
            .filter(topic -> !description.isPending(topic))
            .map(topic -> RequiredAcl.onTopic(topic, READ, DESCRIBE_CONFIGS))
            .toList());
  }

  /** Returns empty for a topic that does not exist. */
  private Optional<ForgetPlan.Topic> planTopic(
      String topic, TopicRole role, List<WrappedConnector> others, Set<String> visible) {
    if (admin.connector().description().isPending(topic)) {
      return Optional.of(new ForgetPlan.Topic(topic, "was never accepted by the connector"))
          .filter(pending -> visible.contains(topic));
    }
    try {
      return cluster
          .describeTopic(topic)
          .map(
              exists ->
                  new ForgetPlan.Topic(
                      topic,
                      findOtherUser(topic, others, visible)
                          .or(() -> findDoubt(topic, role))
                          .orElse(null)));
    } catch (ClusterException e) {
      if (!e.isForbidden()) {
        throw e;
      }
      return Optional.of(new ForgetPlan.Topic(topic, "cannot be checked. " + e.getMessage()));
    }
  }

  /**
   * Returns the topics besides the journal, in the order of deletion. The first retry topic is
   * last, because the others are compared with it. A case may be in a former DLQ.
   */
  private Map<String, TopicRole> rolesByTopic(Set<String> visible) {
    ConnectorDescription description = admin.connector().description();
    Map<String, TopicRole> roles = new LinkedHashMap<>();
    Stream.of(
            Stream.of(description.dlqTopic()).filter(visible::contains),
            admin.connector().dlqsAmong(visible).stream(),
            admin.journal().checkpoints().keySet().stream()
                .filter(source -> !description.isReplayTopic(source.topic()))
                .map(source -> description.dlqTopicOf(source.topic())),
            admin.journal().cases().stream().map(c -> c.entry().at().topic()))
        .flatMap(topics -> topics)
        .filter(topic -> !description.retryTopics().contains(topic))
        .forEach(topic -> roles.put(topic, TopicRole.DLQ));
    roles.put(description.eventsTopic(), TopicRole.EVENTS);
    if (description.replayTopic() != null) {
      roles.put(description.replayTopic(), TopicRole.REPLAY);
    }
    for (int i = description.retryTopics().size() - 1; i >= 0; i--) {
      roles.put(description.retryTopics().get(i), TopicRole.RETRY);
    }
    return roles;
  }

  private Optional<String> findOtherUser(
      String topic, List<WrappedConnector> others, Set<String> visible) {
    Stream<String> wrapped =
        others.stream()
            .filter(
                other ->
                    other.description().eventsTopic().equals(topic)
                        || other.description().retryTopics().contains(topic)
                        || other.description().isReplayTopic(topic)
                        || other.description().topics().contains(topic)
                        || other.dlqsAmong(visible).contains(topic))
            .map(WrappedConnector::name);
    Stream<String> inConnect =
        Stream.ofNullable(connect.connectors())
            .flatMap(all -> all.values().stream())
            .filter(info -> namesTopic(info, topic))
            .map(ConnectorInfo::name);
    return Stream.concat(wrapped, inConnect)
        .findFirst()
        .map(user -> "is used by connector " + user);
  }

  /** Any setting counts, such as the subscription or the name of Connect's own DLQ. */
  private static boolean namesTopic(ConnectorInfo info, String topic) {
    return info.config().entrySet().stream()
        .filter(setting -> !setting.getKey().equals("name"))
        .anyMatch(setting -> CommaLists.split(setting.getValue()).contains(topic));
  }

  private Optional<String> findDoubt(String topic, TopicRole role) {
    if (role != TopicRole.EVENTS && !admin.journal().damage().lostCases().isEmpty()) {
      return Optional.of("may hold the record of a lost case");
    }
    WrappedConnector connector = admin.connector();
    ConnectorDescription description = connector.description();
    TopicLayout layout =
        new TopicLayout(
            connector.topicPrefix(),
            description.retryTopics().size(),
            description.dlqTopic(),
            description.eventsTopic(),
            description.partitions(),
            (short) -1,
            retentionOf(description.retryTopics().get(0)));
    return new TopicOwnerFinder(cluster, connector.name(), layout, Set.of())
        .findDoubtInWholeTopic(TopicRequirement.forTopic(role, layout, topic));
  }

  /** The journal does not store {@code sidetrack.topic.retention}, but a retry topic shows it. */
  private @Nullable Duration retentionOf(String retryTopic) {
    return cluster.topicConfig(retryTopic).map(TopicRequirement::retentionOf).orElse(null);
  }
}
