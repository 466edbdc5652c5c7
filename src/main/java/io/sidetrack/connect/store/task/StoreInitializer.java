package io.sidetrack.connect.store.task;

import io.sidetrack.connect.letter.RecordBytes;
import io.sidetrack.connect.letter.journal.ConnectorDescription;
import io.sidetrack.connect.letter.journal.JournalSerde;
import io.sidetrack.connect.store.ClusterException;
import io.sidetrack.connect.store.JournalLostException;
import io.sidetrack.connect.store.kafka.ClusterAdmin;
import io.sidetrack.connect.store.kafka.DescriptionFinder;
import io.sidetrack.connect.store.kafka.KafkaClientFactory;
import io.sidetrack.connect.store.kafka.OrderedProducer;
import io.sidetrack.connect.store.kafka.RangeReader;
import io.sidetrack.connect.store.layout.RequiredAcl;
import io.sidetrack.connect.store.layout.TopicLayout;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Config;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.TopicPartition;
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
 * <p>Its calls block, and only one thread at a time may make them, except that any thread may call
 * {@link #connectorDescription} and {@link #restoreDescription}. A problem that an operator can fix
 * while the task runs is a {@link ClusterException}, and {@link #provisionTopics} can then be
 * called again. A mistake in the connector's config is a plain {@link ConnectException}, which
 * stops the task.
 */
final class StoreInitializer {
  private static final Logger log = LoggerFactory.getLogger(StoreInitializer.class);
  private final StoreSettings settings;
  private final ClusterAdmin cluster;
  private final KafkaClientFactory clients;
  private final TopicProvisioner provisioner;
  private final OrderedProducer journalProducer;
  private final TopicPartition descriptionPartition;
  private final Map<String, Uuid> preparedTopicIds = new HashMap<>();
  private @Nullable Uuid journalId;

  /** Below this offset, no record needs the description to be written after it. */
  private final AtomicLong descriptionSafeBelow = new AtomicLong();

  private volatile @Nullable ConnectorDescription connectorDescription;

  StoreInitializer(
      StoreSettings settings,
      ClusterAdmin cluster,
      KafkaClientFactory clients,
      TopicProvisioner provisioner,
      OrderedProducer journalProducer) {
    this.settings = settings;
    this.cluster = cluster;
    this.clients = clients;
    this.provisioner = provisioner;
    this.journalProducer = journalProducer;
    this.descriptionPartition = new TopicPartition(settings.layout().journalTopic(), 0);
  }

  /**
   * Returns the description that the journal holds.
   *
   * @throws ClusterException if no call to {@link #provisionTopics} has succeeded yet
   */
  ConnectorDescription connectorDescription() {
    ConnectorDescription current = connectorDescription;
    if (current == null) {
      throw new ClusterException(
          "Sidetrack's topics are not ready yet.",
          "Fix the earlier error that keeps them from being created or accepted.",
          null);
    }
    return current;
  }

  /**
   * Prepares the topics, unless that was already done for this source topic. A re-created source
   * topic is prepared again.
   *
   * @return the source topic's id
   */
  String provisionTopics(String source) {
    if (!preparedTopicIds.containsKey(source)) {
      provisioner.requireAcls(
          RequiredAcl.ofConnector(settings.layout(), List.of(source), settings.group()));
    }
    Uuid id =
        cluster
            .describeTopic(source)
            .orElseThrow(() -> sourceTopicNotFoundException(source))
            .topicId();
    if (!id.equals(preparedTopicIds.get(source))) {
      rejectSubscriptionToOwnTopics(source);
      Config config =
          cluster.topicConfig(source).orElseThrow(() -> sourceTopicNotFoundException(source));
      int sourceBytes =
          (int)
              TopicRequirement.longSetting(
                  config, "max.message.bytes", TopicLayout.DEFAULT_MAX_MESSAGE_BYTES);
      ConnectorDescription current = connectorDescription;
      if (current == null) {
        connectorDescription = provisionTopicsAndWriteDescription(source, sourceBytes);
      } else {
        provisioner.createOrCheck(topicRequirements(current, source, sourceBytes));
      }
      log.debug("Sidetrack's topics are ready for source topic {} (topic id {})", source, id);
      preparedTopicIds.put(source, id);
    }
    return id.toString();
  }

  /**
   * Throws a {@link JournalLostException} if the journal was deleted or re-created since it was
   * prepared.
   */
  void checkJournalExists() {
    if (journalId != null
        && !cluster
            .describeTopic(descriptionPartition.topic())
            .map(TopicDescription::topicId)
            .equals(Optional.of(journalId))) {
      throw new JournalLostException(descriptionPartition.topic());
    }
  }

  /**
   * Creates or checks all topics, and returns the connector description that the journal then
   * holds. The description is written only after the checks pass. Its partition count can never be
   * changed, so the journal must not store a count that the topics do not have.
   */
  private ConnectorDescription provisionTopicsAndWriteDescription(String source, int sourceBytes) {
    TopicDescription journal = provisioner.findOrCreate(settings.layout().newJournalTopic());
    try (RangeReader rangeReader = new RangeReader(cluster, clients)) {
      while (true) {
        long end =
            cluster
                .lastStableOffsets(List.of(descriptionPartition))
                .getOrDefault(descriptionPartition, 0L);
        DescriptionFinder.Finding found =
            DescriptionFinder.findNewestBefore(rangeReader, descriptionPartition, end);
        ConnectorDescription stored = found.description();
        if (stored == null) {
          requireUsableWithoutDescription(journal, found, end);
        }
        ConnectorDescription desired =
            stored == null ? settings.toConnectorDescription() : mergeWithConfig(stored);
        provisioner.createOrCheck(topicRequirements(desired, source, sourceBytes));
        boolean upToDate = desired.equals(stored) && !found.overwritten();
        if (upToDate || appendConnectorDescriptionAndResolveRace(rangeReader, desired, end)) {
          log.debug(
              "{} the connector's description in {}. The partition count is {}, and the retry topics are {}",
              upToDate ? "Kept" : "Wrote",
              descriptionPartition.topic(),
              desired.partitions(),
              desired.retryTopics());
          journalId = journal.topicId();
          descriptionSafeBelow.set(end);
          return desired;
        }
      }
    }
  }

  /**
   * A topic with records but no description is used only if it is plainly a journal: it has
   * Sidetrack's entries, or the settings that {@code wrap --setup} gives a journal. It must also
   * have the configured partition count, or the tasks would look for their cases in the wrong
   * partitions.
   */
  private void requireUsableWithoutDescription(
      TopicDescription journal, DescriptionFinder.Finding found, long end) {
    if (end
        <= cluster
            .earliestOffsets(List.of(descriptionPartition))
            .getOrDefault(descriptionPartition, 0L)) {
      return;
    }
    if (!found.hasSidetrackRecords()
        && !provisioner.hasAllSettingsOf(settings.layout().newJournalTopic())) {
      throw new ClusterException(
          "Topic " + journal.name() + " holds records, but is no Sidetrack journal.",
          "Give the connector another sidetrack.topic.prefix, or delete that topic if nobody needs it.",
          null);
    }
    int partitions = journal.partitions().size();
    if (partitions != settings.layout().partitions()) {
      throw new ClusterException(
          "The journal %s has no readable description, and its partition count is not the configured one."
              .formatted(journal.name()),
          "Set sidetrack.topic.partitions="
              + partitions
              + ", so that the description can be written again.",
          null);
    }
    log.warn(
        "The journal {} has records but no readable description, so one is written from the config",
        journal.name());
  }

  /**
   * Writes the description again after an unreadable record that has its key, because compaction
   * would keep only that record. It does not block.
   */
  @SuppressWarnings("FutureReturnValueIgnored") // The next task to start also repairs this.
  void restoreDescription(long unreadableOffset) {
    if (descriptionSafeBelow.getAndAccumulate(unreadableOffset + 1, Math::max)
        <= unreadableOffset) {
      log.debug("Writing the connector's description again after offset {}", unreadableOffset);
      journalProducer.send(
          List.of(
              new OrderedProducer.TopicRecord(
                  descriptionPartition, JournalSerde.write(connectorDescription()))));
    }
  }

  /**
   * Returns the description that the current config gives, except that the stored partition count
   * is kept and no stored retry topic is removed.
   */
  private ConnectorDescription mergeWithConfig(ConnectorDescription stored) {
    if (!stored.connector().equals(settings.connector())) {
      throw new ConnectException(
          "The journal %s belongs to connector %s. Give connector %s its own sidetrack.topic.prefix."
              .formatted(descriptionPartition.topic(), stored.connector(), settings.connector()));
    }
    return settings.toConnectorDescription(
        stored.partitions(),
        Stream.concat(stored.retryTopics().stream(), settings.layout().retryTopicNames().stream())
            .distinct()
            .toList());
  }

  /**
   * Writes {@code desired} to the journal, and returns false if another task wrote a different
   * description first.
   *
   * <p>Several tasks may write at the same time, and the first description at or after offset
   * {@code from} wins. Readers, however, take the newest description. So if this task lost, it
   * appends the winning description again, which makes that description the newest.
   */
  private boolean appendConnectorDescriptionAndResolveRace(
      RangeReader rangeReader, ConnectorDescription desired, long from) {
    long offset = appendConnectorDescriptionToJournal(desired);
    List<ConnectorDescription> earlier = new ArrayList<>();
    rangeReader.scan(
        Map.of(descriptionPartition, from),
        Map.of(descriptionPartition, offset),
        record ->
            Optional.ofNullable(DescriptionFinder.descriptionIn(RecordBytes.of(record)))
                .ifPresent(earlier::add));
    ConnectorDescription winner = earlier.isEmpty() ? desired : earlier.get(0);
    if (!winner.equals(desired)) {
      log.debug(
          "Another task wrote a different description to {} first, so that description is restored",
          descriptionPartition.topic());
      appendConnectorDescriptionToJournal(winner);
    }
    return winner.equals(desired);
  }

  /**
   * Appends the connector description to the journal, waits for Kafka's acknowledgement, and
   * returns the record's offset.
   */
  private long appendConnectorDescriptionToJournal(ConnectorDescription toWrite) {
    return journalProducer
        .sendAndWait(
            List.of(
                new OrderedProducer.TopicRecord(descriptionPartition, JournalSerde.write(toWrite))))
        .get(0)
        .offset();
  }

  private List<TopicRequirement> topicRequirements(
      ConnectorDescription connector, String source, int sourceBytes) {
    TopicLayout layout = settings.layout().withPartitions(connector.partitions());
    List<TopicRequirement> all = new ArrayList<>(List.of(TopicRequirement.forJournal(layout)));
    retryAndDlqTopics(source)
        .forEach(
            name ->
                all.add(
                    TopicRequirement.forRetryOrDlq(
                        layout, name, sourceBytes, settings.headerBytes())));
    all.add(TopicRequirement.forEvents(layout));
    return all;
  }

  private Stream<String> retryAndDlqTopics(String source) {
    return settings.layout().retryAndDlqTopics(List.of(source));
  }

  /**
   * Fails if the connector subscribes to one of its own topics. Config validation cannot catch
   * every case, because a DLQ name with {@code ${topic}} depends on which source topics appear at
   * run time.
   */
  private void rejectSubscriptionToOwnTopics(String source) {
    String regex = settings.topicsRegex();
    for (String ownTopic :
        Stream.concat(Stream.of(descriptionPartition.topic()), retryAndDlqTopics(source))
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

  private ClusterException sourceTopicNotFoundException(String source) {
    return new ClusterException(
        "Kafka at " + settings.client().get("bootstrap.servers") + " has no topic " + source + ".",
        "Point sidetrack.kafka.bootstrap.servers at the cluster that the worker reads "
            + source
            + " from.",
        null);
  }
}
