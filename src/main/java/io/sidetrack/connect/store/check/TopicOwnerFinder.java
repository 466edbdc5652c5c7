package io.sidetrack.connect.store.check;

import io.sidetrack.connect.letter.journal.ConnectorDescription;
import io.sidetrack.connect.store.ClusterException;
import io.sidetrack.connect.store.check.TopicContents.Extent;
import io.sidetrack.connect.store.check.TopicOwnership.Status;
import io.sidetrack.connect.store.kafka.ClusterAdmin;
import io.sidetrack.connect.store.layout.TopicLayout;
import io.sidetrack.connect.store.layout.TopicRole;
import io.sidetrack.connect.text.CommaLists;
import io.sidetrack.connect.text.Quoting;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Config;
import org.apache.kafka.clients.admin.ConfigEntry.ConfigSource;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Finds out whose the topics are that exist under the names of one connector's topics.
 *
 * <p>A topic is <em>provably</em> the connector's if it holds only the connector's records, or if
 * it is empty and has the settings that Sidetrack gives it. A connector may also use a topic that
 * is not: one that it has run with before, an events topic that only other connectors write to, and
 * one that the user has given to it.
 *
 * <p>Each topic is read once, so use a new instance to see later changes. The calls block, and the
 * class is not thread-safe.
 */
public final class TopicOwnerFinder {
  private static final Logger log = LoggerFactory.getLogger(TopicOwnerFinder.class);
  private static final int CONNECTORS_NAMED = 3;
  private static final String NOT_SET_UP = "is empty, but was not set up for Sidetrack";
  private static final long RAISED_MESSAGE_BYTES = TopicLayout.DEFAULT_MAX_MESSAGE_BYTES + 1L;

  private final ClusterAdmin cluster;
  private final String connector;
  private final TopicLayout layout;
  private final Set<TopicRole> named;
  private final Map<String, TopicOwnership> judged = new HashMap<>();
  private @Nullable JournalContents journal;

  /**
   * Reads nothing yet.
   *
   * @param named the roles whose topics the user has named in the config
   */
  public TopicOwnerFinder(
      ClusterAdmin cluster, String connector, TopicLayout layout, Set<TopicRole> named) {
    this.cluster = cluster;
    this.connector = connector;
    this.layout = layout;
    this.named = named;
  }

  public JournalContents journal() {
    if (journal == null) {
      journal = JournalContents.read(cluster, layout.journalTopic());
    }
    return journal;
  }

  /** The description in the journal, or null if there is none or it is another connector's. */
  public @Nullable ConnectorDescription ownDescription() {
    ConnectorDescription stored = journal().description();
    return stored != null && stored.connector().equals(connector) ? stored : null;
  }

  /** The configured layout, with the partition count that the journal has fixed, if it has. */
  public TopicLayout layoutInUse() {
    ConnectorDescription stored = ownDescription();
    return stored == null ? layout : layout.withPartitions(stored.partitions());
  }

  /** Judges a topic that exists, from its first and last records. */
  public TopicOwnership ownershipOf(TopicRequirement topic) {
    return judged.computeIfAbsent(topic.name(), name -> judge(topic));
  }

  /** Whether the events topic is {@linkplain Status#TAKEN_BUT_IN_USE taken but in use}. */
  public boolean mustLeaveEventsTopic() {
    return cluster.describeTopic(layout.eventsTopic()).isPresent()
        && ownershipOf(TopicRequirement.forEvents(layout)).status() == Status.TAKEN_BUT_IN_USE;
  }

  private TopicOwnership judge(TopicRequirement topic) {
    TopicOwnership ownership =
        switch (topic.role()) {
          case JOURNAL -> ownershipOfJournal(topic);
          case RETRY, REPLAY, DLQ -> ownershipOfRetryOrDlq(topic);
          case EVENTS -> ownershipOfEvents(topic);
        };
    log.debug(
        "Topic {} is {} for connector {}. {}",
        topic.name(),
        ownership.status(),
        Quoting.forLog(connector),
        ownership.doubt());
    return ownership;
  }

  /**
   * Returns why a retry topic, DLQ or events topic is not provably the connector's alone, or empty
   * if it is. The answer is sure enough to delete the topic by: every record is read, and an empty
   * topic gets no allowance for settings that the cluster may refuse or hide.
   */
  public Optional<String> findDoubtInWholeTopic(TopicRequirement topic) {
    TopicContents contents = TopicContents.read(cluster, topic, Extent.WHOLE_TOPIC);
    if (!contents.isEmpty()) {
      return findDoubt(topic, contents);
    }
    Config config = cluster.awaitTopicConfig(topic.name());
    boolean setUp =
        topic.role() == TopicRole.EVENTS
            ? hasPartitionCountOf(topic) && topic.isDefinitionOf(config)
            : topic.withMessageBytesOfAtMost(RAISED_MESSAGE_BYTES).findViolations(config).isEmpty();
    return setUp ? Optional.empty() : Optional.of(NOT_SET_UP);
  }

  private TopicOwnership ownershipOfJournal(TopicRequirement topic) {
    ConnectorDescription stored = journal().description();
    if (stored != null && ownDescription() == null) {
      return new TopicOwnership(
          Status.TAKEN, "is the journal of connector " + Quoting.oneLine(stored.connector()));
    } else if (journal().found().hasSidetrackRecords()) {
      return TopicOwnership.OWN;
    } else if (TopicContents.partitionsWithRecords(cluster, topic.name()).isEmpty()) {
      return ownUnless(findDoubtInSettings(topic), Status.TAKEN);
    }
    // A journal that was created beforehand may have received a stray record. Or another task may
    // have written the description since the journal was read.
    return hasEverySettingOf(topic)
            || JournalContents.read(cluster, topic.name()).found().hasSidetrackRecords()
        ? TopicOwnership.OWN
        : new TopicOwnership(Status.TAKEN, "holds records, but is no Sidetrack journal");
  }

  private TopicOwnership ownershipOfRetryOrDlq(TopicRequirement topic) {
    if (isInUse(topic) || isAutoCreatedReplayTopic(topic)) {
      return TopicOwnership.OWN;
    }
    TopicContents contents = TopicContents.read(cluster, topic, Extent.SAMPLE);
    // The connector's records show that it has used the topic, even if its journal is gone.
    return contents.connectors().contains(connector)
        ? TopicOwnership.OWN
        : ownUnless(
            findDoubt(topic, contents), named.contains(topic.role()) ? Status.GIVEN : Status.TAKEN);
  }

  /**
   * The worker's consumer subscribes to the replay topic, and so may make the broker create it.
   * Such a topic has never held a record, and has no settings of its own.
   */
  private boolean isAutoCreatedReplayTopic(TopicRequirement topic) {
    return topic.role() == TopicRole.REPLAY
        && cluster.highWatermarks(cluster.partitionsOf(topic.name())).values().stream()
            .allMatch(end -> end == 0)
        && cluster.awaitTopicConfig(topic.name()).entries().stream()
            .noneMatch(setting -> setting.source() == ConfigSource.DYNAMIC_TOPIC_CONFIG);
  }

  /**
   * Release 0.1.0 wrote its events to any topic that had the name, so this topic is read even if
   * the connector has run with it.
   */
  private TopicOwnership ownershipOfEvents(TopicRequirement topic) {
    TopicContents contents = TopicContents.read(cluster, topic, Extent.SAMPLE);
    boolean showsNothing = contents.isEmpty() || contents.isForbidden();
    if (showsNothing ? isInUse(topic) : !contents.hasOthersRecords()) {
      return TopicOwnership.OWN;
    }
    return findDoubt(topic, contents)
        .map(doubt -> new TopicOwnership(statusOfDoubtfulEvents(topic, contents), doubt))
        .orElse(TopicOwnership.OWN);
  }

  private Status statusOfDoubtfulEvents(TopicRequirement topic, TopicContents contents) {
    boolean isNamed = named.contains(TopicRole.EVENTS);
    if (isInUse(topic)) {
      boolean hasOnlyStrays = contents.isNearlyAllBySidetrack() || hasEverySettingOf(topic);
      return isNamed || hasOnlyStrays ? Status.OWN : Status.TAKEN_BUT_IN_USE;
    } else if (isNamed) {
      return contents.isEmpty() || contents.isForbidden() || contents.isNearlyAllBySidetrack()
          ? Status.GIVEN
          : Status.TAKEN;
    } else if (usesSpareEventsTopic()) {
      return Status.TAKEN_BUT_IN_USE;
    }
    return contents.isEmpty() && wasCreatedBeforehand(topic) ? Status.GIVEN : Status.TAKEN;
  }

  private boolean usesSpareEventsTopic() {
    ConnectorDescription stored = ownDescription();
    return stored != null && stored.eventsTopic().equals(layout.spareEventsTopic());
  }

  /** Whether the connector has accepted this topic before, for the same role. */
  public boolean isInUse(TopicRequirement topic) {
    ConnectorDescription stored = ownDescription();
    if (stored == null) {
      // A journal that has lost its description no longer says which topics those were.
      return journal().description() == null && journal().found().hasSidetrackRecords();
    }
    String name = topic.role() == TopicRole.DLQ ? layout.dlqTopic() : topic.name();
    List<String> described =
        switch (topic.role()) {
          case DLQ -> List.of(stored.dlqTopic());
          case EVENTS -> List.of(stored.eventsTopic());
          case REPLAY -> Stream.ofNullable(stored.replayTopic()).toList();
          default -> stored.retryTopics();
        };
    return described.contains(name) && !stored.isPending(name);
  }

  /**
   * Whether an empty events topic seems to have been created for the connector, together with its
   * other topics. Any settings suit an events topic, so whoever created it may have given it none.
   * A task creates {@code retry-1} only after it has accepted the events topic.
   */
  private boolean wasCreatedBeforehand(TopicRequirement events) {
    ConnectorDescription stored = ownDescription();
    return (stored == null || stored.pendingTopics() != null)
        && cluster.partitionsOf(events.name()).size()
            <= cluster.partitionsOf(layout.retryTopic(1)).size()
        && ownershipOfRetryOrDlq(
                    TopicRequirement.forTopic(TopicRole.RETRY, layout, layout.retryTopic(1)))
                .status()
            == Status.OWN;
  }

  private Optional<String> findDoubt(TopicRequirement topic, TopicContents contents) {
    if (contents.isEmpty()) {
      return findDoubtInSettings(topic);
    } else if (contents.isForbidden()) {
      return Optional.of("holds records that the client may not read");
    } else if (contents.hasOthersRecords()) {
      return Optional.of("holds records that Sidetrack did not write");
    }
    List<String> others =
        contents.connectors().stream()
            .filter(writer -> !writer.equals(connector))
            .map(Quoting::oneLine)
            .toList();
    return others.isEmpty()
        ? Optional.empty()
        : Optional.of(
            "holds records of connector " + CommaLists.joinFirst(CONNECTORS_NAMED, others));
  }

  /**
   * Judges an empty topic. Its size limit need only be above Kafka's default, because {@code wrap
   * --setup} does not know the source's. A setting that the cluster refuses is not held against it.
   */
  private Optional<String> findDoubtInSettings(TopicRequirement topic) {
    if (topic.role() == TopicRole.EVENTS) {
      boolean setUp =
          hasPartitionCountOf(topic)
              && readableConfig(topic).map(topic::isDefinitionOf).orElse(true);
      return setUp ? Optional.empty() : Optional.of(NOT_SET_UP);
    }
    // The allowance for a replay topic's inherited limits is no sign of whose the topic is.
    TopicRole role = topic.role() == TopicRole.REPLAY ? TopicRole.RETRY : topic.role();
    TopicRequirement strict =
        new TopicRequirement(role, topic.topic(), topic.minPartitions(), topic.minMessageBytes());
    Set<String> wrong =
        SettingsCheck.of(cluster, strict.withMessageBytesOfAtMost(RAISED_MESSAGE_BYTES))
            .violations()
            .keySet();
    return wrong.isEmpty()
        ? Optional.empty()
        : Optional.of(NOT_SET_UP + ", to judge by its " + String.join(" and ", wrong));
  }

  private boolean hasPartitionCountOf(TopicRequirement topic) {
    return cluster.partitionsOf(topic.name()).size() == topic.topic().numPartitions();
  }

  private boolean hasEverySettingOf(TopicRequirement topic) {
    return readableConfig(topic).filter(topic::isDefinitionOf).isPresent();
  }

  /** The connector needs no ACL but Write on its events topic. */
  private Optional<Config> readableConfig(TopicRequirement topic) {
    try {
      return Optional.of(cluster.awaitTopicConfig(topic.name()));
    } catch (ClusterException e) {
      if (!e.isForbidden()) {
        throw e;
      }
      return Optional.empty();
    }
  }

  private static TopicOwnership ownUnless(Optional<String> doubt, Status otherwise) {
    return doubt.map(why -> new TopicOwnership(otherwise, why)).orElse(TopicOwnership.OWN);
  }
}
