package io.sidetrack.connect.simulation;

import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.journal.EpochFilter;
import io.sidetrack.connect.letter.journal.Hold;
import io.sidetrack.connect.letter.journal.JournalEntry;
import io.sidetrack.connect.letter.journal.OpenCase;
import io.sidetrack.connect.letter.journal.ReplayAttempt;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.common.TopicPartition;

/**
 * The open cases, holds and progress that a sequence of journal entries adds up to, worked out as
 * the CLI does it.
 */
final class JournalContents {
  record Slot(TopicPartition source, long slot) {}

  final Map<Slot, OpenCase> cases = new LinkedHashMap<>();
  final Map<TopicPartition, JournalEntry.Progress> progress = new HashMap<>();
  final Map<TopicPartition, Hold> holds = new HashMap<>();
  final Map<Long, JournalEntry.Permit> permits = new HashMap<>();
  final Map<Long, ReplayAttempt> attempts = new HashMap<>();

  /** The partitions that a task has taken over from an owner that left no handover. */
  final Set<TopicPartition> takenWithoutHandover = new HashSet<>();

  private final EpochFilter epochFilter = new EpochFilter();
  private final Map<TopicPartition, Long> fences = new HashMap<>();

  /**
   * Applies the next entry. Returns false, and changes nothing, if a former owner wrote the entry.
   */
  boolean apply(JournalEntry entry) {
    if (!epochFilter.accept(entry)) {
      return false;
    }
    if (entry instanceof JournalEntry.CaseEntry c) {
      cases.compute(new Slot(c.source(), c.slot()), (slot, before) -> c.openCase());
    } else if (entry instanceof JournalEntry.Checkpoint checkpoint) {
      progress.put(entry.source(), checkpoint.progress());
    } else if (entry instanceof JournalEntry.HoldEntry holding) {
      holds.compute(entry.source(), (source, before) -> holding.hold());
    } else if (entry instanceof JournalEntry.PermitEntry permit) {
      permits.compute(permit.offset(), (offset, before) -> permit.permit());
    } else if (entry instanceof JournalEntry.AttemptEntry attempt) {
      attempts.compute(attempt.offset(), (offset, before) -> attempt.attempt());
    } else if (entry instanceof JournalEntry.Fence fence) {
      Long before = fences.put(entry.source(), fence.epoch());
      JournalEntry.Progress last = progress.get(entry.source());
      if (last != null && last.handover() == null && !Long.valueOf(fence.epoch()).equals(before)) {
        takenWithoutHandover.add(entry.source());
      }
    }
    return true;
  }

  long epochOf(TopicPartition source) {
    return fences.get(source);
  }

  OpenCase caseOf(RecordAddress origin) {
    return cases.get(new Slot(origin.topicPartition(), origin.offset()));
  }
}
