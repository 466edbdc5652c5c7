package io.sidetrack.connect.store.task;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.sidetrack.connect.store.ClusterException;
import io.sidetrack.connect.store.kafka.ClusterAdmin;
import io.sidetrack.connect.store.kafka.KafkaClientFactory;
import io.sidetrack.connect.store.layout.KafkaCommands;
import io.sidetrack.connect.store.layout.RequiredAcl;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import org.apache.kafka.clients.admin.Config;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.errors.InvalidReplicationFactorException;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.resource.ResourceType;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Creates those of Sidetrack's topics that are missing, and checks the settings of those that
 * exist. It never alters a topic: a wrong setting is reported with the command that fixes it. Its
 * calls block.
 *
 * <p>If the cluster refuses a setting that Sidetrack can do without, the topic is used without it,
 * and a warning says what that costs.
 */
final class TopicProvisioner {
  private static final Logger log = LoggerFactory.getLogger(TopicProvisioner.class);
  private static final long METADATA_POLL_MS = 50;

  private final ClusterAdmin cluster;
  private final KafkaClientFactory clients;
  private final KafkaCommands commands;
  private final TopicSettingsNegotiator negotiator;
  private final Set<String> warned = ConcurrentHashMap.newKeySet();
  private final Map<String, TopicRequirement> satisfiedRequirements = new ConcurrentHashMap<>();
  private final Map<String, Integer> partitionCounts = new ConcurrentHashMap<>();

  TopicProvisioner(ClusterAdmin cluster, KafkaClientFactory clients) {
    this.cluster = cluster;
    this.clients = clients;
    this.commands = clients.errorTranslator().commands();
    this.negotiator = new TopicSettingsNegotiator(cluster);
  }

  /** Returns how many partitions the topic had when it last passed its check. */
  int partitionCount(String topic) {
    return requireNonNull(partitionCounts.get(topic), "The source partition was not prepared");
  }

  /**
   * Throws a {@link ClusterException} that names every topic ACL that the client lacks. They are
   * all checked at the start, so that the operator does not discover them one at a time as records
   * fail.
   */
  void requireAcls(List<RequiredAcl> acls) {
    List<RequiredAcl> missing =
        acls.stream()
            .filter(acl -> acl.type() == ResourceType.TOPIC)
            .flatMap(acl -> cluster.findMissingAcl(acl).stream())
            .toList();
    if (!missing.isEmpty()) {
      log.debug("The topics cannot be used, because these ACLs are missing: {}", missing);
      throw clients
          .errorTranslator()
          .missingAclsException("use the connector's topics", missing, null);
    }
  }

  /**
   * Creates or checks each topic.
   *
   * @throws ClusterException naming every problem, so that the operator can fix them all at once
   */
  void createOrCheck(List<TopicRequirement> requirements) {
    List<String> problems = new ArrayList<>();
    List<String> fixCommands = new ArrayList<>();
    for (TopicRequirement requirement : requirements) {
      createOrCheckTopic(requirement, problems, fixCommands);
    }
    if (!problems.isEmpty()) {
      throw new ClusterException(
          String.join(" ", problems), "To fix this, run: " + String.join("; ", fixCommands), null);
    }
  }

  /**
   * Checks again the topics that passed before, because someone may have altered or deleted them. A
   * deleted topic is created again.
   */
  void recreateOrRecheck(Collection<String> topics) {
    createOrCheck(
        topics.stream().map(satisfiedRequirements::get).filter(Objects::nonNull).toList());
  }

  private void createOrCheckTopic(
      TopicRequirement requirement, List<String> problems, List<String> fixCommands) {
    String name = requirement.name();
    int partitionCount = findOrCreate(requirement.topic()).partitions().size();
    int problemsBefore = problems.size();
    if (partitionCount < requirement.minPartitions()) {
      log.debug(
          "Rejected topic {}: it has {} of {} required partitions",
          name,
          partitionCount,
          requirement.minPartitions());
      problems.add(
          "Topic %s has %d of the %d partitions that the connector uses."
              .formatted(name, partitionCount, requirement.minPartitions()));
      fixCommands.add(commands.addPartitionsCommand(name, requirement.minPartitions()));
    }
    if (requirement.role() != TopicRequirement.Role.EVENTS) {
      Map<String, String> changes = checkSettings(requirement, problems);
      if (!changes.isEmpty()) {
        log.debug("Rejected topic {} because of its settings {}", name, changes.keySet());
        fixCommands.add(commands.alterTopicConfigCommand(name, changes));
      }
    }
    if (problems.size() == problemsBefore) {
      log.debug("Topic {} suits Sidetrack. Its partition count is {}", name, partitionCount);
      partitionCounts.put(name, partitionCount);
      satisfiedRequirements.merge(
          name,
          requirement,
          (old, next) -> old.minMessageBytes() > next.minMessageBytes() ? old : next);
    }
  }

  /**
   * Adds the problems with a topic's settings, and returns the changes that fix them. A tolerable
   * violation is a problem only if the cluster confirms that it allows better. Otherwise the task
   * could hold for ever, with advice that nobody can follow.
   */
  private Map<String, String> checkSettings(TopicRequirement requirement, List<String> problems) {
    String name = requirement.name();
    Config config = awaitTopicMetadata(name, () -> cluster.topicConfig(name));
    Map<String, String> violations = requirement.findViolations(config);
    Map<String, String> changes = new TreeMap<>();
    if (violations.isEmpty()) {
      return changes;
    }
    // Kafka validates no settings for a name that is taken, so another name is asked about.
    NewTopic allowed = negotiator.negotiate(requirement.topic(), name + "-check").orElse(null);
    violations.forEach(
        (setting, problem) -> {
          boolean fixable = allowed != null && requirement.isMetBy(allowed, setting);
          String desired = requirement.desiredValue(setting);
          if (fixable || !TopicRequirement.isTolerable(setting, config)) {
            problems.add("Topic " + name + " " + problem + ".");
            changes.put(
                setting,
                allowed == null ? desired : allowed.configs().getOrDefault(setting, desired));
          } else if (warned.add(name + '/' + setting)) {
            log.warn(
                "Topic {} {}. {} The connector runs all the same, because {}",
                name,
                problem,
                TopicSettingsNegotiator.costOf(setting),
                allowed != null
                    ? "the cluster allows nothing better."
                    : "the cluster may allow nothing better. If it does, run: "
                        + commands.alterTopicConfigCommand(name, Map.of(setting, desired)));
          }
        });
    return changes;
  }

  /** Whether the topic exists with exactly the values of this definition. */
  boolean hasAllSettingsOf(NewTopic topic) {
    Config config = awaitTopicMetadata(topic.name(), () -> cluster.topicConfig(topic.name()));
    Map<String, String> actual = new HashMap<>();
    config.entries().forEach(entry -> actual.put(entry.name(), entry.value()));
    return actual.entrySet().containsAll(topic.configs().entrySet());
  }

  /**
   * Looks the topic up before creating it, so that the Create ACL is not needed for a topic that
   * already exists.
   */
  TopicDescription findOrCreate(NewTopic topic) {
    return cluster.describeTopic(topic.name()).orElseGet(() -> createTopic(topic));
  }

  private TopicDescription createTopic(NewTopic topic) {
    try {
      createWithAllowedSettings(topic);
    } catch (ClusterException e) {
      String advice = e.advice();
      if (e.getCause() instanceof InvalidReplicationFactorException) {
        advice = "Lower sidetrack.topic.replication.factor, or bring the missing brokers back.";
      } else if (TopicSettingsNegotiator.isRefusal(e)) {
        advice =
            "Choose a sidetrack.topic.retention, .replication.factor and .partitions that the cluster allows.";
      }
      throw new ClusterException(
          requireNonNull(e.getMessage()),
          advice + " Or make the topic yourself: " + commands.createTopicCommand(topic),
          e.getCause());
    }
    return awaitTopicMetadata(topic.name(), () -> cluster.describeTopic(topic.name()));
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
    boolean created = cluster.createTopic(topic);
    if (created) {
      log.info("Created topic {} with {}", topic.name(), topic.configs());
    } else {
      log.debug("Topic {} was missing, but another client created it first", topic.name());
    }
    return created;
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

  /**
   * Repeats a lookup until it finds the topic, because a new topic's metadata takes a moment to
   * reach every broker.
   */
  private <T> T awaitTopicMetadata(String topic, Supplier<Optional<T>> lookup) {
    long deadline = System.nanoTime() + clients.apiTimeout().toNanos();
    Optional<T> result = lookup.get();
    while (result.isEmpty() && deadline - System.nanoTime() > 0) {
      LockSupport.parkNanos(MILLISECONDS.toNanos(METADATA_POLL_MS));
      result = lookup.get();
    }
    return result.orElseThrow(
        () ->
            clients
                .errorTranslator()
                .translate("find topic " + topic, null, new TimeoutException()));
  }
}
