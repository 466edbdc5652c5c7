package io.sidetrack.connect.store.task;

import static org.apache.kafka.common.acl.AclOperation.DESCRIBE;
import static org.apache.kafka.common.acl.AclOperation.READ;

import io.sidetrack.connect.letter.journal.ConnectorDescription;
import io.sidetrack.connect.store.ClusterException;
import io.sidetrack.connect.store.JournalLostException;
import io.sidetrack.connect.store.check.TopicOwnerFinder;
import io.sidetrack.connect.store.check.TopicRequirement;
import io.sidetrack.connect.store.kafka.ClusterAdmin;
import io.sidetrack.connect.store.kafka.OrderedProducer;
import io.sidetrack.connect.store.layout.RequiredAcl;
import io.sidetrack.connect.store.layout.TopicLayout;
import io.sidetrack.connect.store.layout.TopicRole;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.connect.errors.ConnectException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Prepares Sidetrack's topics for a source topic. It checks the ACLs, and creates or checks the
 * journal, the retry topics, the DLQ and the events topic. It also stores a {@link
 * ConnectorDescription} in the journal, which tells tools the names of those topics and their
 * partition count.
 *
 * <p>A task that holds or fails before that has succeeded can prepare the journal or the events
 * topic alone, in order to say so. The description then lists the other topics as pending.
 *
 * <p>Its calls block, and only one thread at a time may make them. Once it {@link #isProvisioned},
 * any thread may call any method but {@link #provisionTopics} and {@link #checkJournalExists}. A
 * problem that an operator can fix while the task runs is a {@link ClusterException}, and the call
 * can then be made again. A mistake in the connector's config is a plain {@link ConnectException},
 * which stops the task.
 */
final class StoreInitializer {
  private static final Logger log = LoggerFactory.getLogger(StoreInitializer.class);
  private final StoreSettings settings;
  private final ClusterAdmin cluster;
  private final TopicProvisioner provisioner;
  private final DescriptionWriter descriptionWriter;
  private final String journal;
  private final Map<String, Uuid> preparedTopicIds = new HashMap<>();
  private @Nullable Uuid journalId;

  /** Set while the cluster lacks a topic that the worker reads, so it is likely the wrong one. */
  private @Nullable ClusterException sourceMissing;

  /** The description under which holds are written until the topics are provisioned. */
  private @Nullable ConnectorDescription descriptionForHolds;

  private volatile @Nullable Provisioned provisioned;

  private record Provisioned(
      ConnectorDescription description, TopicOwnerFinder owners, Optional<String> eventsTopic) {}

  StoreInitializer(
      StoreSettings settings,
      ClusterAdmin cluster,
      TopicProvisioner provisioner,
      OrderedProducer journalProducer) {
    this.settings = settings;
    this.cluster = cluster;
    this.provisioner = provisioner;
    this.journal = settings.layout().journalTopic();
    this.descriptionWriter = new DescriptionWriter(cluster, journalProducer, journal);
  }

  /** Whether a call to {@link #provisionTopics} has succeeded. */
  boolean isProvisioned() {
    return provisioned != null;
  }

  /**
   * Returns the description that the journal holds.
   *
   * @throws ClusterException if no call to {@link #provisionTopics} has succeeded yet
   */
  ConnectorDescription connectorDescription() {
    Provisioned current = provisioned;
    if (current == null) {
      throw notReadyException();
    }
    return current.description;
  }

  /**
   * Prepares the topics, unless that was already done for this source topic. A re-created source
   * topic is prepared again. The replay topic may be given as the source.
   *
   * @return the source topic's id
   */
  String provisionTopics(String source) {
    if (!preparedTopicIds.containsKey(source)) {
      cluster.requireTopicAcls(
          "use the connector's topics",
          RequiredAcl.ofConnector(settings.layout(), List.of(source), settings.group()));
    }
    sourceMissing = null;
    Uuid id = cluster.describeTopic(source).orElseThrow(() -> noteSourceMissing(source)).topicId();
    if (!id.equals(preparedTopicIds.get(source))) {
      rejectSubscriptionToOwnTopics(source);
      int sourceBytes = maxMessageBytesOf(source);
      Provisioned current = provisioned;
      if (current == null) {
        provisioned = provisionTopicsAndWriteDescription(source, sourceBytes);
      } else {
        TopicLayout layout = settings.layout().withPartitions(current.description.partitions());
        provisioner.createOrCheck(
            requirements(layout, source, sourceBytes, false), current.owners::ownershipOf);
      }
      log.debug("Sidetrack's topics are ready for source topic {} (topic id {})", source, id);
      preparedTopicIds.put(source, id);
    }
    return id.toString();
  }

  /**
   * The replay topic's own limit is derived from the source topics', so it must not count. If the
   * replay topic is the first that this task prepares, the largest source topic stands in for it.
   */
  private int maxMessageBytesOf(String source) {
    if (!settings.layout().isReplayTopic(source)) {
      return TopicRequirement.maxMessageBytesOf(
          cluster.topicConfig(source).orElseThrow(() -> noteSourceMissing(source)));
    }
    return isProvisioned() ? 0 : findLargestSource().map(Map.Entry::getValue).orElse(0);
  }

  /**
   * Prepares the topics for the source topic that has the highest size limit.
   *
   * @throws ClusterException if no source topic exists, because this may be the wrong cluster
   */
  void provisionTopicsForLargestSource() {
    provisionTopics(
        findLargestSource()
            .orElseThrow(
                () ->
                    new ClusterException(
                        "None of the connector's source topics exists yet.",
                        "Create them, or check sidetrack.kafka.bootstrap.servers.",
                        null))
            .getKey());
  }

  /** Returns the name and {@code max.message.bytes} of that source topic, if any exists. */
  private Optional<Map.Entry<String, Integer>> findLargestSource() {
    String regex = settings.topicsRegex();
    List<String> subscribed =
        regex == null
            ? settings.topics()
            : cluster.listTopics().stream().filter(topic -> topic.matches(regex)).toList();
    Map<String, Integer> limits = new HashMap<>();
    for (String source : settings.layout().withoutReplayTopic(subscribed)) {
      cluster
          .topicConfig(source)
          .ifPresent(config -> limits.put(source, TopicRequirement.maxMessageBytesOf(config)));
    }
    return limits.entrySet().stream().max(Map.Entry.comparingByValue());
  }

  /** Prepares the journal alone, unless that was done, and returns the description in it. */
  ConnectorDescription provisionJournal() {
    Provisioned current = provisioned;
    if (current != null) {
      return current.description;
    }
    if (descriptionForHolds == null) {
      descriptionForHolds = provisionJournalAndWritePendingDescription();
    }
    return descriptionForHolds;
  }

  /**
   * Prepares the events topic alone, unless that was done.
   *
   * @return empty if the connector runs without an events topic
   */
  Optional<String> provisionEventsTopic() {
    Provisioned current = provisioned;
    if (current != null) {
      return current.eventsTopic;
    }
    String configured = settings.layout().eventsTopic();
    if (provisioner.hasAccepted(configured)
        && descriptionForHolds != null
        && !descriptionForHolds.isPending(configured)) {
      return Optional.of(configured);
    }
    requireSourceOrJournal();
    TopicOwnerFinder owners = settings.newOwnerFinder(cluster);
    Optional<String> topic = provisionEventsTopic(owners);
    try {
      descriptionForHolds = provisionJournalAndWritePendingDescription();
    } catch (ConnectException e) {
      // Only the description can tell a later task that a topic which it may not read is its own.
      if (topic
          .flatMap(name -> cluster.findMissingAcl(RequiredAcl.onTopic(name, READ)))
          .isPresent()) {
        throw e;
      }
      log.debug("Events are written although the journal cannot be: {}", e.getMessage());
    }
    return topic;
  }

  private Optional<String> provisionEventsTopic(TopicOwnerFinder owners) {
    if (owners.mustLeaveEventsTopic()) {
      return provisioner.provisionSpareEventsTopic(settings.layout(), owners::ownershipOf);
    }
    provisioner.createOrCheck(
        List.of(TopicRequirement.forEvents(settings.layout())), owners::ownershipOf);
    return Optional.of(settings.layout().eventsTopic());
  }

  /**
   * Throws a {@link JournalLostException} if the journal was deleted or re-created since it was
   * prepared.
   */
  void checkJournalExists() {
    descriptionForHolds = null;
    if (journalId != null
        && !cluster
            .describeTopic(journal)
            .map(TopicDescription::topicId)
            .equals(Optional.of(journalId))) {
      throw new JournalLostException(journal);
    }
  }

  /** Writes the description again after an unreadable record that has its key. */
  void restoreDescription(long unreadableOffset) {
    descriptionWriter.restore(connectorDescription(), unreadableOffset);
  }

  private Provisioned provisionTopicsAndWriteDescription(String source, int sourceBytes) {
    while (true) {
      TopicOwnerFinder owners = readOwnJournal();
      TopicLayout layout = owners.layoutInUse();
      provisioner.createOrCheck(
          requirements(layout, source, sourceBytes, !owners.mustLeaveEventsTopic()),
          owners::ownershipOf);
      Optional<String> eventsTopic = provisionEventsTopic(owners);
      ConnectorDescription desired =
          settings.toConnectorDescription(
              layout.withEventsTopic(eventsTopic.orElse(layout.eventsTopic())),
              everyRetryTopic(owners),
              null);
      if (descriptionWriter.store(desired, owners.journal())) {
        journalId = cluster.awaitTopic(journal).topicId();
        return new Provisioned(desired, owners, eventsTopic);
      }
    }
  }

  /**
   * Leaves a description that has no pending topics as it is, even if the config has changed. It
   * still names the topics that hold the connector's cases.
   */
  private ConnectorDescription provisionJournalAndWritePendingDescription() {
    requireSourceOrJournal();
    while (true) {
      TopicOwnerFinder owners = readOwnJournal();
      ConnectorDescription stored = owners.ownDescription();
      if (stored != null && stored.pendingTopics() == null) {
        return stored;
      }
      TopicLayout layout = owners.layoutInUse();
      if (stored == null) {
        requireFirstDescriptionIsSafe(owners);
      }
      provisioner.createOrCheck(List.of(TopicRequirement.forJournal(layout)), owners::ownershipOf);
      List<String> pending = new ArrayList<>(layout.retryTopicNames());
      pending.add(layout.dlqTopic());
      if (layout.hasReplayTopic()) {
        pending.add(layout.replayTopic());
      }
      if (!provisioner.hasAccepted(layout.eventsTopic())
          && !owners.isInUse(TopicRequirement.forEvents(layout))) {
        pending.add(layout.eventsTopic());
      }
      ConnectorDescription desired =
          settings.toConnectorDescription(layout, layout.retryTopicNames(), pending);
      if (descriptionWriter.store(desired, owners.journal())) {
        return desired;
      }
    }
  }

  /**
   * The partition count can never be changed, so the journal must not store a count that {@code
   * retry-1} does not have. Nor may the topics of a connector that has run, and has lost its
   * description, become pending again.
   */
  private void requireFirstDescriptionIsSafe(TopicOwnerFinder owners) {
    String requests = settings.layout().retryTopic(1);
    if (owners.journal().found().hasSidetrackRecords()
        || (cluster.findMissingAcl(RequiredAcl.onTopic(requests, DESCRIBE)).isEmpty()
            && cluster
                .describeTopic(requests)
                .filter(topic -> topic.partitions().size() < settings.layout().partitions())
                .isPresent())) {
      throw notReadyException();
    }
  }

  /** Nothing is created on a cluster that seems to be the wrong one. */
  private void requireSourceOrJournal() {
    if (sourceMissing != null && cluster.describeTopic(journal).isEmpty()) {
      throw sourceMissing;
    }
  }

  /** Reads the journal afresh, and fails unless it can be this connector's. */
  private TopicOwnerFinder readOwnJournal() {
    TopicOwnerFinder owners = settings.newOwnerFinder(cluster);
    ConnectorDescription stored = owners.journal().description();
    if (stored != null && owners.ownDescription() == null) {
      throw new ConnectException(
          "The journal %s belongs to connector %s. Give connector %s its own sidetrack.topic.prefix."
              .formatted(journal, stored.connector(), settings.connector()));
    }
    if (stored == null && owners.journal().found().hasSidetrackRecords()) {
      requireConfiguredPartitionCount();
    }
    return owners;
  }

  /** With another count, the tasks would look for their cases in the wrong partitions. */
  private void requireConfiguredPartitionCount() {
    int partitions = cluster.partitionsOf(journal).size();
    if (partitions != settings.layout().partitions()) {
      throw new ClusterException(
          "The journal %s has no readable description, and its partition count is not the configured one."
              .formatted(journal),
          "Set sidetrack.topic.partitions="
              + partitions
              + ", so that the description can be written again.",
          null);
    }
    log.warn(
        "The journal {} has records but no readable description, so one is written from the config",
        journal);
  }

  /**
   * A retry topic that the connector has used stays in the description, since it may hold cases.
   */
  private List<String> everyRetryTopic(TopicOwnerFinder owners) {
    ConnectorDescription stored = owners.ownDescription();
    Stream<String> used =
        stored == null
            ? Stream.of()
            : stored.retryTopics().stream().filter(topic -> !stored.isPending(topic));
    return Stream.concat(used, settings.layout().retryTopicNames().stream()).distinct().toList();
  }

  private List<TopicRequirement> requirements(
      TopicLayout layout, String source, int sourceBytes, boolean withEvents) {
    return TopicRequirement.forLayout(layout, List.of(source), sourceBytes, settings.headerBytes())
        .stream()
        .filter(topic -> withEvents || topic.role() != TopicRole.EVENTS)
        .toList();
  }

  /**
   * Fails if the connector subscribes to one of its own topics, other than the replay topic. Config
   * validation cannot catch every case, because a DLQ name with {@code ${topic}} depends on which
   * source topics appear at run time.
   */
  private void rejectSubscriptionToOwnTopics(String source) {
    String regex = settings.topicsRegex();
    for (String ownTopic :
        Stream.concat(Stream.of(journal), settings.layout().retryAndDlqTopics(List.of(source)))
            .toList()) {
      if (settings.topics().contains(ownTopic) || (regex != null && ownTopic.matches(regex))) {
        throw new ConnectException(
            "The connector's subscription covers its own topic "
                + ownTopic
                + ", so it would consume the records that it writes there. Narrow topics or topics.regex, or choose another"
                + " sidetrack.topic.prefix or sidetrack.dlq.topic.");
      }
    }
  }

  private static ClusterException notReadyException() {
    return new ClusterException(
        "Sidetrack's topics are not ready yet.",
        "Fix the earlier error that keeps them from being created or accepted.",
        null);
  }

  private ClusterException noteSourceMissing(String source) {
    sourceMissing =
        new ClusterException(
            "Kafka at "
                + settings.client().get("bootstrap.servers")
                + " has no topic "
                + source
                + ".",
            "Point sidetrack.kafka.bootstrap.servers at the cluster that the worker reads "
                + source
                + " from.",
            null);
    return sourceMissing;
  }
}
