package io.sidetrack.connect.triage;

import io.sidetrack.connect.letter.Address;
import io.sidetrack.connect.letter.Dialect;
import io.sidetrack.connect.letter.Event;
import io.sidetrack.connect.letter.JournalEntry;
import io.sidetrack.connect.letter.Letters;
import io.sidetrack.connect.letter.OpenCase;
import io.sidetrack.connect.letter.Request;
import io.sidetrack.connect.letter.Wire;
import io.sidetrack.connect.store.Cluster;
import io.sidetrack.connect.store.Scanner;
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
public final class Purge {
  /** A letter is written before its journal entry, and a former owner may still be at work. */
  private static final Duration MIN_AGE = Duration.ofDays(1);

  private static final int MAX_CASES_NAMED = 5;

  private final Cluster cluster;
  private final Map<String, Triage> adminsByJournal;
  private final Map<String, Set<Address>> resolvedIdsByJournal = new HashMap<>();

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
  public record Shelf(
      TopicPartition partition,
      long start,
      long archivedFrom,
      long archived,
      long keepFrom,
      long end,
      String keptFor,
      List<Address> blockingCases,
      long blockingCaseCount) {

    /** The offset below which all is deleted. */
    public long deleteBefore(boolean archivedToo) {
      return archivedToo ? keepFrom : archivedFrom;
    }
  }

  private record Pin(long offset, Address id) {}

  private Purge(Cluster cluster, Map<String, Triage> owners) {
    this.cluster = cluster;
    this.adminsByJournal = owners;
  }

  /** Changes nothing. The cases of other sinks that share a DLQ count too. */
  public static List<Shelf> plan(Cluster cluster, WrappedSink sink, Instant now) {
    Set<String> existing = cluster.listTopics();
    List<String> topics = retryAndDlqTopics(sink, existing);
    List<TopicPartition> partitions =
        topics.stream().flatMap(topic -> cluster.partitionsOf(topic).stream()).toList();
    // Before the journals are read, so that a case that moves meanwhile moves above these.
    Map<TopicPartition, Long> young =
        cluster.offsetsForTime(partitions, now.minus(MIN_AGE).toEpochMilli());
    Map<TopicPartition, Long> ends = cluster.latestOffsets(partitions);
    Map<TopicPartition, Long> starts = cluster.earliestOffsets(partitions);
    Map<String, Triage> owners = new HashMap<>();
    try {
      for (WrappedSink each : WrappedSink.all(cluster)) {
        if (each.journal().equals(sink.journal())
            || !Collections.disjoint(topics, retryAndDlqTopics(each, existing))) {
          owners.put(each.journal(), Triage.open(cluster, each, Map.of()));
        }
      }
      if (!owners.containsKey(sink.journal())) {
        throw new TriageException("Cannot read " + sink.journal() + ", so nothing was deleted.");
      }
      Purge purge = new Purge(cluster, owners);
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
      owners.values().forEach(Triage::close);
    }
  }

  /** Deletes what a plan allows. */
  public static void deleteRecords(Cluster cluster, List<Shelf> plan, boolean archivedToo) {
    cluster.deleteRecordsBefore(
        plan.stream()
            .filter(shelf -> shelf.deleteBefore(archivedToo) > shelf.start)
            .collect(Collectors.toMap(Shelf::partition, shelf -> shelf.deleteBefore(archivedToo))));
  }

  private static List<String> retryAndDlqTopics(WrappedSink sink, Set<String> existing) {
    return Stream.concat(
            sink.description().retryTopics().stream(), sink.dlqsAmong(existing).stream())
        .toList();
  }

  private Shelf plan(TopicPartition partition, long start, long young, long end) {
    List<Pin> pins = findNeededRecords(partition, start, young);
    Survey survey = new Survey();
    survey.keepFrom = Math.max(start, pins.isEmpty() ? young : pins.get(0).offset);
    survey.keptFor = pins.isEmpty() ? "less than a day old" : "needed by open cases";
    try (Scanner rangeReader = cluster.openRangeReader()) {
      rangeReader.scan(
          Map.of(partition, start), Map.of(partition, survey.keepFrom), survey::examine);
    }
    List<Address> pinning = pins.stream().map(Pin::id).distinct().toList();
    return new Shelf(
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
  private List<Pin> findNeededRecords(TopicPartition partition, long from, long to) {
    List<Pin> pins = new ArrayList<>();
    for (Triage owner : adminsByJournal.values()) {
      for (Case c : owner.journal().cases()) {
        OpenCase.Note note = c.entry().note();
        for (Address at :
            note == null ? List.of(c.entry().at()) : List.of(c.entry().at(), note.at())) {
          if (at.offset() >= from && at.offset() < to && at.topicPartition().equals(partition)) {
            pins.add(new Pin(at.offset(), c.id()));
          }
        }
      }
    }
    pins.sort(Comparator.comparingLong(Pin::offset));
    return pins;
  }

  /** The records that the trail shows as dealt with. The lack of a case alone is no evidence. */
  private Set<Address> findResolvedIds(Triage owner) {
    Set<Address> ids = new HashSet<>();
    try (EventFeed feed = owner.events(0)) {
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
  private final class Survey {
    long keepFrom;
    String keptFor = "";
    long archivedFrom = Long.MAX_VALUE;
    long archived;

    void examine(ConsumerRecord<byte[], byte[]> record) {
      if (record.offset() >= keepFrom) {
        return;
      }
      Item stored = Item.of(record, null);
      if (stored.parsed().headerFormat() != Dialect.SIDETRACK
          || stored.copyStatus() == Item.Copy.GONE) {
        countArchived(record.offset());
        return;
      }
      Request request = Letters.readRequest(Wire.of(record));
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

    private boolean isUnread(Item request) {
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

    private void examineFailedRecord(Item stored) {
      String writer = stored.failedRecord().connector();
      List<Triage> writers =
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

    private boolean isNoLongerNeeded(Triage owner, Address id) {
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
