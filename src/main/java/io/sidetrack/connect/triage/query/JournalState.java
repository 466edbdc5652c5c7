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

/** What a journal's entries add up to. It is lean enough for a million cases. */
final class JournalState {
  final Map<TopicPartition, Hold> holds = new HashMap<>();
  final Map<TopicPartition, JournalEntry.Progress> checkpoints = new HashMap<>();

  /** Where each source partition's newest dead letter lies, even if its case has closed. */
  final Map<TopicPartition, RecordAddress> newestDeadLetters = new HashMap<>();

  /** The askers' ids of the skips that checkpoints have listed, finished ones included. */
  final Map<TopicPartition, Set<String>> skipRequesterIds = new HashMap<>();

  private final EpochFilter epochFilter = new EpochFilter();
  private final Map<TopicPartition, PartitionCases> casesByPartition = new HashMap<>();
  private final Map<RecordAddress, SortedSet<Long>> replaySlotsById = new HashMap<>();
  private final Map<String, String> internedStrings = new HashMap<>();

  private record PartitionCases(TopicPartition source, NavigableMap<Long, CaseSummary> bySlot) {}

  private record MergeCursor(CaseSummary first, Iterator<CaseSummary> rest) {}

  void apply(JournalEntry entry) {
    if (!epochFilter.accept(entry)) {
      return;
    }
    if (entry instanceof JournalEntry.CaseEntry c) {
      apply(
          casesByPartition.computeIfAbsent(
              c.source(), source -> new PartitionCases(source, new TreeMap<>())),
          c);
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

  private void apply(PartitionCases book, JournalEntry.CaseEntry entry) {
    OpenCase open = entry.openCase();
    if (open != null) {
      CaseSummary c = new CaseSummary(book.source, entry.slot(), withInternedStrings(open));
      book.bySlot.put(c.slot(), c);
      if (c.state() == OpenCase.State.DEAD) {
        newestDeadLetters.merge(
            book.source, open.at(), (last, at) -> isAtOrAfter(last, at) ? last : at);
      }
      if (c.openedByReplay()) {
        replaySlotsById.computeIfAbsent(c.id(), id -> new TreeSet<>()).add(c.slot());
      }
      return;
    }
    CaseSummary closed = book.bySlot.remove(entry.slot());
    if (closed != null && closed.openedByReplay()) {
      replaySlotsById.computeIfPresent(
          closed.id(),
          (id, slots) -> slots.remove(closed.slot()) && slots.isEmpty() ? null : slots);
    }
  }

  static boolean isAtOrAfter(RecordAddress last, RecordAddress letter) {
    return last.offset() >= letter.offset()
        && last.topicPartition().equals(letter.topicPartition());
  }

  private OpenCase withInternedStrings(OpenCase open) {
    return new OpenCase(
        open.offset(),
        open.state(),
        open.keyHash(),
        new RecordAddress(intern(open.at().topic()), open.at().partition(), open.at().offset()),
        open.since(),
        open.due(),
        open.fingerprint() == null ? null : intern(open.fingerprint()),
        open.overtaken(),
        open.released(),
        open.tombstone(),
        open.note(),
        open.probed());
  }

  private String intern(String name) {
    return internedStrings.computeIfAbsent(name, same -> same);
  }

  NavigableMap<Long, CaseSummary> casesOf(TopicPartition source) {
    PartitionCases book = casesByPartition.get(source);
    return book == null ? Collections.emptyNavigableMap() : book.bySlot;
  }

  List<CaseSummary> find(RecordAddress id) {
    return Stream.concat(
            Stream.of(id.offset()),
            replaySlotsById.getOrDefault(id, Collections.emptySortedSet()).stream())
        .flatMap(slot -> Stream.ofNullable(casesOf(id.topicPartition()).get(slot)))
        .toList();
  }

  /**
   * A merge and not a sort: whatever the workers' clocks said, a key's records must be replayed in
   * offset order. By age, the letters also lie roughly in the order in which they were written.
   */
  List<CaseSummary> oldestFirst() {
    Queue<MergeCursor> heads =
        new PriorityQueue<>(
            Comparator.comparingLong((MergeCursor head) -> head.first.entry().since())
                .thenComparing(head -> head.first.source().topic())
                .thenComparingInt(head -> head.first.source().partition()));
    casesByPartition.values().forEach(book -> offer(heads, book.bySlot.values().iterator()));
    List<CaseSummary> all = new ArrayList<>();
    for (MergeCursor head = heads.poll(); head != null; head = heads.poll()) {
      all.add(head.first);
      offer(heads, head.rest);
    }
    return all;
  }

  private static void offer(Queue<MergeCursor> heads, Iterator<CaseSummary> cases) {
    if (cases.hasNext()) {
      heads.add(new MergeCursor(cases.next(), cases));
    }
  }
}
