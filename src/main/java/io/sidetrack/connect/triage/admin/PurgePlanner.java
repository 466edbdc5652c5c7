package io.sidetrack.connect.triage.admin;

import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.RecordBytes;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.letter.foreign.DlqHeaderFormat;
import io.sidetrack.connect.letter.journal.JournalEntry;
import io.sidetrack.connect.letter.record.FailedRecordSerde;
import io.sidetrack.connect.letter.record.OperatorRequest;
import io.sidetrack.connect.store.kafka.RangeReader;
import io.sidetrack.connect.store.tools.ClusterClient;
import io.sidetrack.connect.text.Quoting;
import io.sidetrack.connect.triage.TriageException;
import io.sidetrack.connect.triage.query.CaseSummary;
import io.sidetrack.connect.triage.query.EventReader;
import io.sidetrack.connect.triage.query.StoredRecord;
import io.sidetrack.connect.triage.query.WrappedConnector;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Works out what can be deleted from a connector's retry topics, DLQs and replay topic. Kafka
 * deletes only from the start of a partition, so the first record that must be kept also keeps all
 * that follow it.
 *
 * <p>A record must be kept if it is less than a day old, if an open case needs it, if it is a
 * request that no task has read, or if it was written by a connector whose journal cannot be read.
 * Archived and foreign dead letters are counted apart, because each may be the last copy of a
 * record that was never delivered.
 *
 * <p>The replay topic holds only copies. Besides the recent ones and those that an open case needs,
 * it keeps all from the committed offset on, because the worker's consumer reads on from there.
 */
public final class PurgePlanner {
  private static final Logger log = LoggerFactory.getLogger(PurgePlanner.class);

  /**
   * Records younger than this are always kept, because the journal may not show their cases yet. A
   * record is written before its journal entry, and a partition's former owner may still be
   * writing.
   */
  private static final Duration MIN_AGE = Duration.ofDays(1);

  private static final int MAX_CASES_NAMED = 5;

  private final ClusterClient cluster;
  private final Map<String, DlqAdmin> adminsByJournal;
  private final Map<String, Set<RecordAddress>> resolvedIdsByJournal = new HashMap<>();
  private final Map<String, Map<RecordAddress, RecordAddress>> originalsByJournal = new HashMap<>();

  /**
   * The plan for one partition.
   *
   * @param start the partition's first offset
   * @param archivedFrom the offset of the first archived or foreign dead letter below {@code
   *     keepFrom}; {@code keepFrom} if there is none
   * @param archived how many archived or foreign dead letters are below {@code keepFrom}
   * @param keepFrom the offset of the first record that must be kept
   * @param end the partition's end offset
   * @param keptFor why that first record must be kept; empty if no record must be kept
   * @param blockingCases the ids of the first few open cases that need records older than a day
   * @param blockingCaseCount how many such cases there are in all
   */
  public record PartitionPlan(
      TopicPartition partition,
      long start,
      long archivedFrom,
      long archived,
      long keepFrom,
      long end,
      String keptFor,
      List<RecordAddress> blockingCases,
      long blockingCaseCount) {

    /** The offset below which every record is deleted. */
    public long deleteBeforeOffset(boolean includeArchived) {
      return includeArchived ? keepFrom : archivedFrom;
    }
  }

  private record NeededRecord(long offset, RecordAddress id) {}

  private PurgePlanner(ClusterClient cluster, Map<String, DlqAdmin> adminsByJournal) {
    this.cluster = cluster;
    this.adminsByJournal = adminsByJournal;
  }

  /**
   * Plans the purge, and deletes nothing. If other connectors share a DLQ with this one, the
   * records that their cases need are kept too.
   */
  public static List<PartitionPlan> plan(
      ClusterClient cluster, WrappedConnector connector, Instant now) {
    return plan(cluster, connector, now, warning -> {});
  }

  /** Also passes on the {@linkplain DlqAdmin#journalWarnings warnings} of each journal it reads. */
  public static List<PartitionPlan> plan(
      ClusterClient cluster, WrappedConnector connector, Instant now, Consumer<String> onWarning) {
    Set<String> existing = cluster.listTopics();
    List<String> topics = retryAndDlqTopics(connector, existing);
    List<TopicPartition> partitions =
        Stream.concat(topics.stream(), connector.replayTopic().stream())
            .flatMap(topic -> cluster.partitionsOf(topic).stream())
            .toList();
    // These offsets must be read before the journals. If a case moves to another topic between the
    // two reads, its new record lies at or above these offsets, and so is kept.
    Map<TopicPartition, Long> recentFrom =
        cluster.offsetsForTime(partitions, now.minus(MIN_AGE).toEpochMilli());
    Map<TopicPartition, Long> ends = cluster.lastStableOffsets(partitions);
    Map<TopicPartition, Long> starts = cluster.earliestOffsets(partitions);
    Map<String, DlqAdmin> adminsByJournal = new HashMap<>();
    try {
      for (WrappedConnector each : WrappedConnector.findAll(cluster)) {
        if (each.journal().equals(connector.journal())
            || !Collections.disjoint(topics, retryAndDlqTopics(each, existing))) {
          adminsByJournal.put(each.journal(), DlqAdmin.open(cluster, each, Map.of()));
        }
      }
      if (!adminsByJournal.containsKey(connector.journal())) {
        throw new TriageException(
            "Cannot read " + connector.journal() + ", so nothing was deleted.");
      }
      adminsByJournal.values().forEach(admin -> admin.journalWarnings().forEach(onWarning));
      PurgePlanner purge = new PurgePlanner(cluster, adminsByJournal);
      return partitions.stream()
          .map(
              each ->
                  purge.planPartition(
                      connector,
                      each,
                      starts.getOrDefault(each, 0L),
                      recentFrom.getOrDefault(each, 0L),
                      ends.getOrDefault(each, 0L)))
          .toList();
    } finally {
      adminsByJournal.values().forEach(DlqAdmin::close);
    }
  }

  /** Deletes what a plan allows. */
  public static void deleteRecords(
      ClusterClient cluster, List<PartitionPlan> plan, boolean includeArchived) {
    cluster.deleteRecordsBefore(
        plan.stream()
            .filter(
                partitionPlan ->
                    partitionPlan.deleteBeforeOffset(includeArchived) > partitionPlan.start)
            .collect(
                Collectors.toMap(
                    PartitionPlan::partition,
                    partitionPlan -> partitionPlan.deleteBeforeOffset(includeArchived))));
  }

  private static List<String> retryAndDlqTopics(WrappedConnector connector, Set<String> existing) {
    return Stream.concat(
            connector.description().retryTopics().stream(), connector.dlqsAmong(existing).stream())
        .filter(topic -> !connector.description().isPending(topic))
        .toList();
  }

  private PartitionPlan planPartition(
      WrappedConnector connector, TopicPartition partition, long start, long recentFrom, long end) {
    List<NeededRecord> needed = findNeededRecords(partition, start, recentFrom);
    PartitionScan scan = new PartitionScan();
    scan.keepFrom = Math.max(start, needed.isEmpty() ? recentFrom : needed.get(0).offset);
    scan.keptFor = needed.isEmpty() ? "less than a day old" : "needed by open cases";
    if (connector.description().isReplayTopic(partition.topic())) {
      long uncommittedFrom = Math.max(start, committedOffsetOf(connector, partition));
      if (uncommittedFrom < scan.keepFrom) {
        scan.keepAllFrom(uncommittedFrom, "the sink's commit has not passed them");
      }
    } else {
      try (RangeReader rangeReader = cluster.openRangeReader()) {
        rangeReader.scan(Map.of(partition, start), Map.of(partition, scan.keepFrom), scan::examine);
      }
    }
    log.debug(
        "A purge keeps {} from offset {}: {}",
        partition,
        scan.keepFrom,
        scan.keepFrom < end ? Quoting.forLog(scan.keptFor) : "that is its end");
    List<RecordAddress> blockingCases = needed.stream().map(NeededRecord::id).distinct().toList();
    return new PartitionPlan(
        partition,
        start,
        Math.min(scan.archivedFrom, scan.keepFrom),
        scan.archived,
        scan.keepFrom,
        end,
        scan.keepFrom < end ? scan.keptFor : "",
        blockingCases.stream().limit(MAX_CASES_NAMED).toList(),
        blockingCases.size());
  }

  private long committedOffsetOf(WrappedConnector connector, TopicPartition partition) {
    OffsetAndMetadata commit =
        cluster.committedOffsets(connector.description().group()).get(partition);
    return commit == null ? 0 : commit.offset();
  }

  /**
   * The records within an offset range that open cases need, lowest first: each case's own bytes,
   * its pending request, and its original if it was edited.
   */
  private List<NeededRecord> findNeededRecords(TopicPartition partition, long from, long to) {
    List<NeededRecord> needed = new ArrayList<>();
    for (DlqAdmin admin : adminsByJournal.values()) {
      Map<RecordAddress, RecordAddress> originals =
          originalsByJournal.computeIfAbsent(
              admin.connector().journal(), none -> findOriginalsOfEditedCases(admin));
      for (CaseSummary c : admin.journal().cases()) {
        for (RecordAddress at :
            Stream.concat(c.neededAddresses(), Stream.ofNullable(originals.get(c.id())))
                .distinct()
                .toList()) {
          if (at.offset() >= from && at.offset() < to && at.topicPartition().equals(partition)) {
            needed.add(new NeededRecord(at.offset(), c.id()));
          }
        }
      }
    }
    needed.sort(Comparator.comparingLong(NeededRecord::offset));
    return needed;
  }

  /** Reads the events, and returns where the original of each edited open case is stored. */
  private static Map<RecordAddress, RecordAddress> findOriginalsOfEditedCases(DlqAdmin admin) {
    Map<RecordAddress, RecordAddress> originals = new HashMap<>();
    if (admin.journal().cases().isEmpty()) {
      return originals;
    }
    try (EventReader reader = admin.openEventReader(0)) {
      reader.read(
          event -> {
            if (event.id() != null && event.original() != null) {
              originals.put(event.id(), event.original());
            } else if (event.type() == Event.Type.CLOSED) {
              originals.remove(event.id());
            }
          });
    }
    return originals;
  }

  /**
   * Reads the events, and returns the ids of the records whose cases were closed and not archived.
   * The journal cannot answer this, because neither a resolved record nor an archived record has an
   * open case.
   */
  private Set<RecordAddress> findResolvedIds(DlqAdmin admin) {
    Set<RecordAddress> ids = new HashSet<>();
    try (EventReader reader = admin.openEventReader(0)) {
      reader.read(
          event -> {
            if (event.outcome() == Event.Outcome.ARCHIVED) {
              ids.remove(event.id());
            } else if (event.outcome() != null) {
              ids.add(event.id());
            }
          });
    }
    return ids;
  }

  /**
   * Examines the records that are over a day old and lie below the first record that an open case
   * needs. It looks for other reasons to keep a record, and counts the archived and foreign dead
   * letters.
   */
  private final class PartitionScan {
    long keepFrom;
    String keptFor = "";
    long archivedFrom = Long.MAX_VALUE;
    long archived;

    void examine(ConsumerRecord<byte[], byte[]> record) {
      if (record.offset() >= keepFrom) {
        return;
      }
      StoredRecord stored = StoredRecord.of(record, null);
      if (stored.parsed().headerFormat() != DlqHeaderFormat.SIDETRACK
          || stored.copyStatus() == StoredRecord.CopyStatus.GONE) {
        countArchived(record.offset());
        return;
      }
      OperatorRequest request = FailedRecordSerde.readRequest(RecordBytes.of(record));
      if (request == null) {
        examineFailedRecord(stored);
      } else if (isUnread(stored)) {
        // Only a request that no task has read is kept here. A skip that is still in force does not
        // need its request, because the task has copied the whole skip into the journal, in the
        // partition's checkpoint entry.
        Object subject =
            request.causeFingerprint() == null
                ? stored.id()
                : "cause " + request.causeFingerprint();
        keepAllFrom(record.offset(), "a request about " + subject + " has not been read yet");
      }
    }

    private boolean isUnread(StoredRecord request) {
      TopicPartition source = request.id().topicPartition();
      return adminsByJournal.values().stream()
          .filter(
              admin ->
                  admin
                      .connector()
                      .requestPartitionOf(source)
                      .equals(request.location().topicPartition()))
          .map(admin -> Optional.ofNullable(admin.journal().checkpoints().get(source)))
          .anyMatch(
              progress ->
                  progress.map(JournalEntry.Progress::requestsFrom).orElse(0L)
                      <= request.location().offset());
    }

    private void examineFailedRecord(StoredRecord stored) {
      String writer = stored.failedRecord().connector();
      List<DlqAdmin> writers =
          adminsByJournal.values().stream()
              .filter(admin -> admin.connector().name().equals(writer))
              .toList();
      if (writers.isEmpty()) {
        keepAllFrom(
            stored.location().offset(),
            "connector " + writer + " wrote it, and its journal is not seen");
      } else if (writers.stream().anyMatch(admin -> mayHaveLostCase(admin, stored.id()))) {
        keepAllFrom(
            stored.location().offset(), "the case of " + stored.id() + " may have been lost");
      } else if (writers.stream().noneMatch(admin -> isNoLongerNeeded(admin, stored.id()))) {
        countArchived(stored.location().offset());
      }
    }

    /** The slot of a case that a replay or a late report opened does not tell the record. */
    private boolean mayHaveLostCase(DlqAdmin admin, RecordAddress id) {
      return admin.journal().damage().lostCases().stream()
          .filter(lost -> lost.topicPartition().equals(id.topicPartition()))
          .anyMatch(
              lost -> lost.equals(id) || lost.offset() >= JournalEntry.CaseEntry.REPLAY_SLOT_BASE);
    }

    /**
     * Whether the scanned copy of a record can be deleted. It can if the record's case was closed
     * and not archived. It also can if the record has an open case: that case must use another
     * copy, because the scan stops below the first record that an open case needs. A case that a
     * pending replay opened does not count, because a withdrawal would remove it.
     */
    private boolean isNoLongerNeeded(DlqAdmin admin, RecordAddress id) {
      return admin.journal().findCases(id).stream().anyMatch(c -> !c.entry().requests().opensCase())
          || resolvedIdsByJournal
              .computeIfAbsent(admin.connector().journal(), same -> findResolvedIds(admin))
              .contains(id);
    }

    private void countArchived(long offset) {
      archivedFrom = Math.min(archivedFrom, offset);
      archived++;
    }

    private void keepAllFrom(long offset, String why) {
      keepFrom = offset;
      keptFor = why;
    }
  }
}
