package io.sidetrack.connect.cli.fleet;

import com.google.common.collect.Maps;
import io.sidetrack.connect.cli.wrap.BufferedOffsets;
import io.sidetrack.connect.cli.wrap.PlainSinkOffsets;
import io.sidetrack.connect.cli.wrap.UnwrapOffsets;
import io.sidetrack.connect.letter.journal.JournalEntry;
import io.sidetrack.connect.store.task.StoreSettings;
import io.sidetrack.connect.store.tools.ClusterClient;
import io.sidetrack.connect.store.tools.JournalLocator;
import io.sidetrack.connect.triage.query.CaseSummary;
import io.sidetrack.connect.triage.query.JournalView;
import io.sidetrack.connect.triage.query.WrappedConnector;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * What Kafka holds for one connector: its source topics, its consumer group and its journal. The
 * journal need not exist yet.
 */
final class ConnectorInKafka implements AutoCloseable {
  private final ClusterClient cluster;
  private final StoreSettings settings;
  private @Nullable JournalView journal;

  ConnectorInKafka(ClusterClient cluster, StoreSettings settings) {
    this.cluster = cluster;
    this.settings = settings;
  }

  ClusterClient cluster() {
    return cluster;
  }

  StoreSettings settings() {
    return settings;
  }

  /** Whether the connector's wrapped config has {@code sidetrack.mode=buffered}. */
  boolean isBuffered() {
    return settings.layout().hasReplayTopic();
  }

  /**
   * The existing topics that the connector subscribes to, but for the replay topic. The journal's
   * description is preferred to the config, because the worker has resolved any config provider's
   * reference in it.
   */
  List<String> sourceTopics() {
    String regex = settings.topicsRegex();
    Predicate<String> subscribed =
        journal != null
            ? journal.connector()::subscribesTo
            : topic ->
                settings.topics().contains(topic)
                    || (regex != null && !regex.contains("${") && topic.matches(regex));
    return settings.layout().withoutReplayTopic(cluster.listTopics()).stream()
        .filter(subscribed)
        .sorted()
        .toList();
  }

  List<TopicPartition> sourcePartitions() {
    return sourceTopics().stream().flatMap(topic -> cluster.partitionsOf(topic).stream()).toList();
  }

  Map<TopicPartition, OffsetAndMetadata> commits() {
    return cluster.committedOffsets(settings.group());
  }

  /** The next record of each source partition, for a sink that starts at the beginning. */
  Map<TopicPartition, Long> positions() {
    Map<TopicPartition, Long> positions =
        new HashMap<>(cluster.earliestOffsets(sourcePartitions()));
    commits().forEach((source, commit) -> positions.merge(source, commit.offset(), Math::max));
    return positions;
  }

  /** The source partitions in which the group has no committed offset. */
  List<TopicPartition> partitionsWithoutCommit() {
    Map<TopicPartition, OffsetAndMetadata> commits = commits();
    return sourcePartitions().stream().filter(source -> !commits.containsKey(source)).toList();
  }

  /** When the sink last confirmed a record while it was wrapped, or 0. */
  long lastDeliveryAt() {
    return readJournal().stream()
        .flatMap(read -> read.checkpoints().values().stream())
        .mapToLong(JournalEntry.Progress::lastDeliveryAt)
        .max()
        .orElse(0);
  }

  boolean hasConsumers() {
    return cluster.groupHasMembers(settings.group());
  }

  /** The connector's journal, read up to its end, or empty if no task has written one. */
  Optional<JournalView> readJournal() {
    String topic = settings.layout().journalTopic();
    if (journal == null) {
      journal =
          JournalLocator.readConnectorDescription(cluster, topic)
              .filter(description -> description.connector().equals(settings.connector()))
              .map(found -> new JournalView(cluster, new WrappedConnector(topic, found)))
              .orElse(null);
    }
    if (journal != null) {
      journal.refresh();
    }
    return Optional.ofNullable(journal);
  }

  /** The offsets from which the plain sink must start after an unwrap. */
  PlainSinkOffsets offsetsForPlainSink() {
    return bufferedOffsets()
        .map(PlainSinkOffsets.class::cast)
        .orElseGet(() -> rewindTo(UnwrapOffsets::isRetryingOrWaiting));
  }

  /** Empty unless the connector last ran in the buffered mode. */
  Optional<BufferedOffsets> bufferedOffsets() {
    return readJournal()
        .filter(read -> read.connector().description().hasReplayTopic())
        .map(read -> BufferedOffsets.read(cluster, read));
  }

  /** The offsets from which the plain sink would read the records of these cases. */
  UnwrapOffsets rewindTo(Predicate<CaseSummary> toReadAgain) {
    Map<TopicPartition, Long> committed =
        Maps.transformValues(commits(), OffsetAndMetadata::offset);
    List<CaseSummary> cases = readJournal().map(JournalView::cases).orElse(List.of());
    List<TopicPartition> sources = cases.stream().map(CaseSummary::source).distinct().toList();
    return new UnwrapOffsets(committed, cases, cluster.earliestOffsets(sources), toReadAgain);
  }

  @Override
  public void close() {
    if (journal != null) {
      journal.close();
    }
  }
}
