package io.sidetrack.connect.triage;

import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.RecordBytes;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.letter.foreign.DlqHeaderFormat;
import io.sidetrack.connect.letter.journal.JournalEntry;
import io.sidetrack.connect.letter.journal.OpenCase;
import io.sidetrack.connect.letter.record.FailedRecordSerde;
import io.sidetrack.connect.letter.record.OperatorRequest;
import io.sidetrack.connect.store.kafka.RangeReader;
import io.sidetrack.connect.store.tools.ClusterClient;
import io.sidetrack.connect.triage.query.CaseSummary;
import io.sidetrack.connect.triage.query.EventReader;
import io.sidetrack.connect.triage.query.StoredRecord;
import io.sidetrack.connect.triage.query.TriageException;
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
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;

/**
 * What can be deleted from a sink's retry topics and DLQs. Kafka deletes only from the start of a
 * partition, so the first record that must stay keeps all that follow it.
 */
public final class PurgePlanner {
  /** A letter is written before its journal entry, and a former owner may still be at work. */
  private static final Duration MIN_AGE = Duration.ofDays(1);

  private static final int MAX_CASES_NAMED = 5;

  private final ClusterClient cluster;
  private final Map<String, DlqAdmin> adminsByJournal;
  private final Map<String, Set<RecordAddress>> resolvedIdsByJournal = new HashMap<>();

  /**
   * The plan for one partition.
   *
   * @param start its first offset
   * @param archivedFrom the first archived or foreign letter below the floor, or else the floor
   * @param archived how many of those there are
   * @param keepFrom all from here on must stay
   * @param keptFor why the record at the floor must stay; empty if the floor is the end
   * @param blockingCases the first of the open cases that keep records older than a day
   * @param blockingCaseCount how many such cases there are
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

    /** The offset below which all is deleted. */
    public long deleteBefore(boolean archivedToo) {
      return archivedToo ? keepFrom : archivedFrom;
    }
  }

  private record NeededRecord(long offset, RecordAddress id) {}

  private PurgePlanner(ClusterClient cluster, Map<String, DlqAdmin> owners) {
    this.cluster = cluster;
    this.adminsByJournal = owners;
  }

  /** Changes nothing. The cases of other sinks that share a DLQ count too. */
  public static List<PartitionPlan> plan(
      ClusterClient cluster, WrappedConnector sink, Instant now) {
    Set<String> existing = cluster.listTopics();
    List<String> topics = retryAndDlqTopics(sink, existing);
    List<TopicPartition> partitions =
        topics.stream().flatMap(topic -> cluster.partitionsOf(topic).stream()).toList();
    // Before the journals are read, so that a case that moves meanwhile moves above these.
    Map<TopicPartition, Long> young =
        cluster.offsetsForTime(partitions, now.minus(MIN_AGE).toEpochMilli());
    Map<TopicPartition, Long> ends = cluster.latestOffsets(partitions);
    Map<TopicPartition, Long> starts = cluster.earliestOffsets(partitions);
    Map<String, DlqAdmin> owners = new HashMap<>();
    try {
      for (WrappedConnector each : WrappedConnector.all(cluster)) {
        if (each.journal().equals(sink.journal())
            || !Collections.disjoint(topics, retryAndDlqTopics(each, existing))) {
          owners.put(each.journal(), DlqAdmin.open(cluster, each, Map.of()));
        }
      }
      if (!owners.containsKey(sink.journal())) {
        throw new TriageException("Cannot read " + sink.journal() + ", so nothing was deleted.");
      }
      PurgePlanner purge = new PurgePlanner(cluster, owners);
      return partitions.stream()
          .map(
              each ->
                  purge.plan(
                      each,
                      starts.getOrDefault(each, 0L),
                      young.getOrDefault(each, 0L),
                      ends.getOrDefault(each, 0L)))
          .toList();
    } finally {
      owners.values().forEach(DlqAdmin::close);
    }
  }

  /** Deletes what a plan allows. */
  public static void deleteRecords(
      ClusterClient cluster, List<PartitionPlan> plan, boolean archivedToo) {
    cluster.deleteRecordsBefore(
        plan.stream()
            .filter(shelf -> shelf.deleteBefore(archivedToo) > shelf.start)
            .collect(
                Collectors.toMap(
                    PartitionPlan::partition, shelf -> shelf.deleteBefore(archivedToo))));
  }

  private static List<String> retryAndDlqTopics(WrappedConnector sink, Set<String> existing) {
    return Stream.concat(
            sink.description().retryTopics().stream(), sink.dlqsAmong(existing).stream())
        .toList();
  }

  private PartitionPlan plan(TopicPartition partition, long start, long young, long end) {
    List<NeededRecord> pins = findNeededRecords(partition, start, young);
    PartitionScan survey = new PartitionScan();
    survey.keepFrom = Math.max(start, pins.isEmpty() ? young : pins.get(0).offset);
    survey.keptFor = pins.isEmpty() ? "less than a day old" : "needed by open cases";
    try (RangeReader rangeReader = cluster.openRangeReader()) {
      rangeReader.scan(
          Map.of(partition, start), Map.of(partition, survey.keepFrom), survey::examine);
    }
    List<RecordAddress> pinning = pins.stream().map(NeededRecord::id).distinct().toList();
    return new PartitionPlan(
        partition,
        start,
        Math.min(survey.archivedFrom, survey.keepFrom),
        survey.archived,
        survey.keepFrom,
        end,
        survey.keepFrom < end ? survey.keptFor : "",
        pinning.stream().limit(MAX_CASES_NAMED).toList(),
        pinning.size());
  }

  /** The letters and noted requests of open cases within a range, lowest first. */
  private List<NeededRecord> findNeededRecords(TopicPartition partition, long from, long to) {
    List<NeededRecord> pins = new ArrayList<>();
    for (DlqAdmin owner : adminsByJournal.values()) {
      for (CaseSummary c : owner.journal().cases()) {
        OpenCase.Note note = c.entry().note();
        for (RecordAddress at :
            note == null ? List.of(c.entry().at()) : List.of(c.entry().at(), note.at())) {
          if (at.offset() >= from && at.offset() < to && at.topicPartition().equals(partition)) {
            pins.add(new NeededRecord(at.offset(), c.id()));
          }
        }
      }
    }
    pins.sort(Comparator.comparingLong(NeededRecord::offset));
    return pins;
  }

  /** The records that the trail shows as dealt with. The lack of a case alone is no evidence. */
  private Set<RecordAddress> findResolvedIds(DlqAdmin owner) {
    Set<RecordAddress> ids = new HashSet<>();
    try (EventReader feed = owner.events(0)) {
      feed.read(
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

  /** Looks at what lies below the open cases for other reasons to keep a record. */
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
        // A skip that has been read needs its request no more: the checkpoint has all of it.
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
              owner ->
                  owner
                      .connector()
                      .requestPartitionOf(source)
                      .equals(request.location().topicPartition()))
          .map(owner -> Optional.ofNullable(owner.journal().checkpoints().get(source)))
          .anyMatch(
              progress ->
                  progress.map(JournalEntry.Progress::requestsFrom).orElse(0L)
                      <= request.location().offset());
    }

    private void examineFailedRecord(StoredRecord stored) {
      String writer = stored.failedRecord().connector();
      List<DlqAdmin> writers =
          adminsByJournal.values().stream()
              .filter(owner -> owner.connector().name().equals(writer))
              .toList();
      if (writers.isEmpty()) {
        keepAllFrom(
            stored.location().offset(),
            "connector " + writer + " wrote it, and its journal is not seen");
      } else if (writers.stream().noneMatch(owner -> isNoLongerNeeded(owner, stored.id()))) {
        countArchived(stored.location().offset());
      }
    }

    private boolean isNoLongerNeeded(DlqAdmin owner, RecordAddress id) {
      return !owner.journal().find(id).isEmpty()
          || resolvedIdsByJournal
              .computeIfAbsent(owner.connector().journal(), same -> findResolvedIds(owner))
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
