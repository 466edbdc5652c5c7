package io.sidetrack.connect.store.task;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.sidetrack.connect.store.ClusterException;
import io.sidetrack.connect.store.check.TopicCheck;
import io.sidetrack.connect.store.check.TopicOwnership;
import io.sidetrack.connect.store.check.TopicRequirement;
import io.sidetrack.connect.store.check.TopicSettingsNegotiator;
import io.sidetrack.connect.store.kafka.ClusterAdmin;
import io.sidetrack.connect.store.layout.RequiredAcl;
import io.sidetrack.connect.store.layout.TopicLayout;
import io.sidetrack.connect.store.layout.TopicRole;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.acl.AclOperation;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Creates those of Sidetrack's topics that are missing, and checks those that exist. It never
 * alters a topic, and accepts none that may be another application's. Its calls block.
 *
 * <p>If the cluster refuses a setting that Sidetrack can do without, the topic is used without it,
 * and a warning says what that costs.
 */
final class TopicProvisioner {
  private static final Logger log = LoggerFactory.getLogger(TopicProvisioner.class);

  private final ClusterAdmin cluster;
  private final TopicSettingsNegotiator negotiator;
  private final Set<String> warned = ConcurrentHashMap.newKeySet();
  private final Set<String> created = ConcurrentHashMap.newKeySet();
  private final Map<String, TopicRequirement> satisfiedRequirements = new ConcurrentHashMap<>();
  private final Map<String, Integer> partitionCounts = new ConcurrentHashMap<>();

  TopicProvisioner(ClusterAdmin cluster) {
    this.cluster = cluster;
    this.negotiator = new TopicSettingsNegotiator(cluster);
  }

  /** Returns how many partitions the topic had when it last passed its check. */
  int partitionCount(String topic) {
    return requireNonNull(partitionCounts.get(topic), "The source partition was not prepared");
  }

  /** Whether the topic has passed its check. */
  boolean hasAccepted(String topic) {
    return satisfiedRequirements.containsKey(topic);
  }

  /**
   * Checks the topics that exist and then, if they all pass, creates the others. So a connector
   * whose names are taken leaves no topics behind that it cannot use.
   *
   * @param owners says whose a topic is, unless this task has created or accepted it before
   * @throws ClusterException naming every problem, so that the operator can fix them all at once
   */
  void createOrCheck(
      List<TopicRequirement> requirements, Function<TopicRequirement, TopicOwnership> owners) {
    List<TopicRequirement> existing = new ArrayList<>();
    List<TopicRequirement> missing = new ArrayList<>();
    for (TopicRequirement topic : requirements) {
      (cluster.describeTopic(topic.name()).isPresent() ? existing : missing).add(topic);
    }
    check(existing, owners);
    missing.forEach(topic -> createTopic(topic.topic()));
    check(missing, owners);
  }

  /**
   * Checks again the topics that passed before, because someone may have altered or deleted them. A
   * deleted topic is created again.
   */
  void recreateOrRecheck(Collection<String> topics) {
    createOrCheck(
        topics.stream().map(satisfiedRequirements::get).filter(Objects::nonNull).toList(),
        topic -> TopicOwnership.OWN);
  }

  /**
   * Creates or checks the topic that stands in for an events topic which is another application's.
   * Returns empty if it cannot be used, because the connector has run and must not stop.
   */
  Optional<String> provisionSpareEventsTopic(
      TopicLayout layout, Function<TopicRequirement, TopicOwnership> owners) {
    String spare = layout.spareEventsTopic();
    String left =
        "Topic %s %s, so the connector no longer writes its events there."
            .formatted(
                layout.eventsTopic(), owners.apply(TopicRequirement.forEvents(layout)).doubt());
    try {
      createOrCheck(List.of(TopicRequirement.forTopic(TopicRole.EVENTS, layout, spare)), owners);
      cluster.requireTopicAcls(
          "write events", List.of(RequiredAcl.onTopic(spare, AclOperation.WRITE)));
      log.error(
          "{} They go to {}, which notifiers must now read. To end this message, set sidetrack.events.topic={}",
          left,
          spare,
          spare);
      return Optional.of(spare);
    } catch (ClusterException e) {
      if (e.isTransient()) {
        throw e;
      }
      log.error(
          "{} They go only to this log, so no notices are sent and the tools see no outcome of a request, until you set sidetrack.events.topic or {} can be used. {} {}",
          left,
          spare,
          e.getMessage(),
          e.advice());
      return Optional.empty();
    }
  }

  private void check(
      List<TopicRequirement> requirements, Function<TopicRequirement, TopicOwnership> owners) {
    List<TopicCheck> failed = new ArrayList<>();
    for (TopicRequirement topic : requirements) {
      boolean known = created.contains(topic.name()) || hasAccepted(topic.name());
      TopicCheck check =
          TopicCheck.of(cluster, topic, known ? TopicOwnership.OWN : owners.apply(topic));
      if (check.passed()) {
        accept(check);
      } else {
        failed.add(check);
      }
    }
    if (!failed.isEmpty()) {
      throw TopicCheck.toException(failed);
    }
  }

  private void accept(TopicCheck check) {
    String name = check.requirement().name();
    check
        .warnings()
        .forEach(
            (setting, warning) -> {
              if (warned.add(name + '/' + setting)) {
                log.warn("{}", warning);
              }
            });
    partitionCounts.put(name, check.partitionCount());
    satisfiedRequirements.merge(name, check.requirement(), TopicRequirement::stricter);
  }

  private void createTopic(NewTopic topic) {
    try {
      createWithAllowedSettings(topic);
    } catch (ClusterException e) {
      throw negotiator.explainFailedCreation(topic, e);
    }
    cluster.awaitTopic(topic.name());
  }

  private void createWithAllowedSettings(NewTopic wanted) {
    try {
      create(wanted);
    } catch (ClusterException e) {
      if (!TopicSettingsNegotiator.isRefusal(e)) {
        throw e;
      }
      // If the negotiation fails, the second attempt repeats the cluster's refusal, or finds that
      // another task has created the topic meanwhile.
      NewTopic allowed = negotiator.negotiate(wanted, wanted.name()).orElse(wanted);
      if (create(allowed)) {
        warnAboutRefusedSettings(wanted, allowed);
      }
    }
  }

  private boolean create(NewTopic topic) {
    boolean isNew = cluster.createTopic(topic);
    if (isNew) {
      created.add(topic.name());
      log.info("Created topic {} with {}", topic.name(), topic.configs());
    } else {
      log.debug("Topic {} was missing, but another client created it first", topic.name());
    }
    return isNew;
  }

  private void warnAboutRefusedSettings(NewTopic wanted, NewTopic allowed) {
    for (Map.Entry<String, String> setting : wanted.configs().entrySet()) {
      String value = allowed.configs().get(setting.getKey());
      if (!setting.getValue().equals(value)) {
        warned.add(wanted.name() + '/' + setting.getKey());
        log.warn(
            "The cluster refuses {} for topic {}, which was created with {}. {}",
            setting,
            wanted.name(),
            requireNonNullElse(value, "the broker's default"),
            TopicSettingsNegotiator.costOf(setting.getKey()));
      }
    }
  }
}
