package io.sidetrack.connect.triage.query;

import static java.util.Objects.requireNonNullElse;

import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.journal.AcceptedSkip;
import io.sidetrack.connect.letter.journal.EpochFilter;
import io.sidetrack.connect.letter.journal.Hold;
import io.sidetrack.connect.letter.journal.JournalEntry;
import io.sidetrack.connect.letter.journal.OpenCase;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;

/**
 * The state that results from applying a journal's entries in order: the open cases, the holds and
 * the checkpoints. A checkpoint is the entry in which a partition's owner stores its progress
 * through the source partition and through the operators' requests.
 *
 * <p>Entries that a former owner wrote after it lost the partition are ignored. Equal strings are
 * shared between cases, so that a million cases fit in a tool's memory. The class is not
 * thread-safe.
 */
final class JournalState {
  final Map<TopicPartition, Hold> holds = new HashMap<>();
  final Map<TopicPartition, JournalEntry.Progress> checkpoints = new HashMap<>();
  final Map<TopicPartition, PartitionActivity> activity = new HashMap<>();

  /** The DLQ address of each source partition's newest dead letter, even if its case has closed. */
  final Map<TopicPartition, RecordAddress> newestDeadLetters = new HashMap<>();

  /**
   * For each source partition, the requester ids of all the skips that its owners have accepted.
   * The ids are collected from every checkpoint that was read, so skips that have finished are
   * included.
   */
  final Map<TopicPartition, Set<String>> skipRequesterIds = new HashMap<>();

  final JournalDamage.Collector damage = new JournalDamage.Collector();

  private final EpochFilter epochFilter = new EpochFilter();
  private final Map<TopicPartition, PartitionCases> casesByPartition = new HashMap<>();
  private final Map<RecordAddress, SortedSet<Long>> replaySlotsById = new HashMap<>();
  private final Map<String, String> internedStrings = new HashMap<>();

  private record PartitionCases(TopicPartition source, NavigableMap<Long, CaseSummary> bySlot) {}

  private record MergeCursor(CaseSummary first, Iterator<CaseSummary> rest) {}

  /** Applies the journal's next entry, whose record has this timestamp. */
  void apply(JournalEntry entry, long time) {
    if (!epochFilter.accept(entry)) {
      return;
    }
    activity.put(
        entry.source(),
        activity.getOrDefault(entry.source(), PartitionActivity.NONE).after(entry, time));
    if (entry instanceof JournalEntry.OwnerEntry ownerEntry) {
      damage.addValid(ownerEntry);
    }
    if (entry instanceof JournalEntry.CaseEntry c) {
      applyCaseEntry(c);
    } else if (entry instanceof JournalEntry.Checkpoint checkpoint) {
      checkpoints.put(entry.source(), checkpoint.progress());
      recordSkipRequesters(entry.source(), checkpoint.progress());
    } else if (entry instanceof JournalEntry.HoldEntry holding) {
      holds.compute(entry.source(), (source, before) -> holding.hold());
    }
  }

  private void recordSkipRequesters(TopicPartition source, JournalEntry.Progress progress) {
    for (AcceptedSkip skip : requireNonNullElse(progress.skips(), List.<AcceptedSkip>of())) {
      if (skip.asker() != null) {
        skipRequesterIds.computeIfAbsent(source, none -> new HashSet<>()).add(skip.asker().id());
      }
    }
  }

  /** Changes a case, whatever the entry's epoch. */
  void applyCaseEntry(JournalEntry.CaseEntry entry) {
    PartitionCases partition =
        casesByPartition.computeIfAbsent(
            entry.source(), source -> new PartitionCases(source, new TreeMap<>()));
    OpenCase openCase = entry.openCase();
    if (openCase != null) {
      CaseSummary c =
          new CaseSummary(partition.source, entry.slot(), withInternedStrings(openCase));
      partition.bySlot.put(c.slot(), c);
      if (c.state() == OpenCase.State.DEAD) {
        newestDeadLetters.merge(
            partition.source, openCase.at(), (last, at) -> isAtOrAfter(last, at) ? last : at);
      }
      if (c.openedByReplay()) {
        replaySlotsById.computeIfAbsent(c.id(), id -> new TreeSet<>()).add(c.slot());
      }
      return;
    }
    CaseSummary closed = partition.bySlot.remove(entry.slot());
    if (closed != null && closed.openedByReplay()) {
      replaySlotsById.computeIfPresent(
          closed.id(),
          (id, slots) -> slots.remove(closed.slot()) && slots.isEmpty() ? null : slots);
    }
  }

  static boolean isAtOrAfter(RecordAddress last, RecordAddress location) {
    return last.offset() >= location.offset()
        && last.topicPartition().equals(location.topicPartition());
  }

  private OpenCase withInternedStrings(OpenCase openCase) {
    return new OpenCase(
        openCase.offset(),
        openCase.state(),
        openCase.keyHash(),
        new RecordAddress(
            intern(openCase.at().topic()), openCase.at().partition(), openCase.at().offset()),
        openCase.since(),
        openCase.due(),
        openCase.fingerprint() == null ? null : intern(openCase.fingerprint()),
        openCase.overtaken(),
        openCase.released(),
        openCase.tombstone(),
        openCase.note(),
        openCase.probed(),
        openCase.replay(),
        openCase.cancellation(),
        openCase.inReplayTopic());
  }

  private String intern(String name) {
    return internedStrings.computeIfAbsent(name, same -> same);
  }

  NavigableMap<Long, CaseSummary> casesOf(TopicPartition source) {
    PartitionCases partition = casesByPartition.get(source);
    return partition == null ? Collections.emptyNavigableMap() : partition.bySlot;
  }

  List<CaseSummary> findCases(RecordAddress id) {
    return Stream.concat(
            Stream.of(id.offset()),
            replaySlotsById.getOrDefault(id, Collections.emptySortedSet()).stream())
        .flatMap(slot -> Stream.ofNullable(casesOf(id.topicPartition()).get(slot)))
        .toList();
  }

  /**
   * All open cases, oldest first, but always in offset order within a source partition. The
   * partitions' lists are merged by age. A plain sort by age could reorder a key's records if the
   * workers' clocks disagree, and those records must be replayed in offset order. Ordering by age
   * also keeps the records roughly in the order in which they were written, which makes them quick
   * to read.
   */
  List<CaseSummary> casesOldestFirst() {
    Queue<MergeCursor> cursors =
        new PriorityQueue<>(
            Comparator.comparingLong((MergeCursor cursor) -> cursor.first.entry().since())
                .thenComparing(cursor -> cursor.first.source().topic())
                .thenComparingInt(cursor -> cursor.first.source().partition()));
    casesByPartition
        .values()
        .forEach(partition -> addCursorIfNotEmpty(cursors, partition.bySlot.values().iterator()));
    List<CaseSummary> all = new ArrayList<>();
    for (MergeCursor cursor = cursors.poll(); cursor != null; cursor = cursors.poll()) {
      all.add(cursor.first);
      addCursorIfNotEmpty(cursors, cursor.rest);
    }
    return all;
  }

  private static void addCursorIfNotEmpty(Queue<MergeCursor> cursors, Iterator<CaseSummary> cases) {
    if (cases.hasNext()) {
      cursors.add(new MergeCursor(cases.next(), cases));
    }
  }
}
