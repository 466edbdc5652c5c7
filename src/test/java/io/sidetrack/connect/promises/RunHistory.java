package io.sidetrack.connect.promises;

import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.RecordBytes;
import io.sidetrack.connect.letter.ordering.Ordering;
import io.sidetrack.connect.letter.record.FailedRecord;
import io.sidetrack.connect.letter.record.RawRecord;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.common.TopicPartition;

/**
 * What happened in a run, as seen from outside Sidetrack. The simulation and {@code bin/chaos} each
 * fill in a history, and every {@link Promise} checks it. A run leaves out the facts that it cannot
 * observe.
 */
public final class RunHistory {
  /** One record that the sink applied. */
  public record Write(RawRecord record, boolean byFormerOwner) {}

  /**
   * A source offset that the broker committed, and how many records were safe by then. A record is
   * safe once it is confirmed, set aside or given up.
   */
  record Commit(RecordAddress next, int safeSoFar) {}

  public final Ordering ordering;

  /** The records that producers wrote. */
  public final Map<RecordAddress, RawRecord> sent = new LinkedHashMap<>();

  /** Every record that the source topics hold at the end. */
  public final Set<RecordAddress> inSource = new HashSet<>();

  /** The sink's writes, in order. */
  public final List<Write> writes = new ArrayList<>();

  /** Every record that was written to the DLQ. */
  public final List<FailedRecord> deadLetters = new ArrayList<>();

  /** Every record that was written to a retry topic. */
  public final List<FailedRecord> retryTopicRecords = new ArrayList<>();

  /** The cases that are open at the end, with bytes that can be read. */
  public final Set<RecordAddress> openCases = new HashSet<>();

  /** The records that failed alone, or that the sink named, through a fault of their own. */
  public final Set<RecordAddress> faulty = new HashSet<>();

  /**
   * For each record that failed alone during outages that no rule knows, the numbers of those
   * outages.
   */
  public final Map<RecordAddress, Set<Integer>> unknownOutages = new HashMap<>();

  /**
   * Like {@link #unknownOutages}, for outages whose error can also be a single record's fault, such
   * as a missing column.
   */
  public final Map<RecordAddress, Set<Integer>> ambiguousOutages = new HashMap<>();

  /**
   * The records that failed with an ambiguous error at a time when the manual allows that to send
   * them to a retry topic.
   */
  public final Set<RecordAddress> retriable = new HashSet<>();

  /** The records that keep their place in their partition, as a truncate does. */
  public final Set<RecordAddress> inPlace = new HashSet<>();

  /** The records that an operator's skip request set aside. */
  public final Set<RecordAddress> skipped = new HashSet<>();

  /** The records that could have been delivered after the last fault, and were not in time. */
  public final List<RecordAddress> stuck = new ArrayList<>();

  /** The records that an operator replayed with {@code --allow-stale}. */
  public final Set<RecordAddress> replayedAsStale = new HashSet<>();

  /** The bytes that operators sent in place of a record's own. */
  public final Map<RecordAddress, List<RecordBytes>> corrections = new HashMap<>();

  /** The errors with which tasks failed. */
  public final List<Throwable> taskFailures = new ArrayList<>();

  /** Whether the sink confirmed a record during an outage, and reported it as failed only later. */
  public boolean confirmedDuringOutage;

  final Set<RecordAddress> confirmed = new HashSet<>();
  final Set<RecordAddress> appliedBySink = new HashSet<>();
  final Set<RecordAddress> reportedLate = new HashSet<>();
  final Set<RecordAddress> givenUp = new HashSet<>();
  final Map<RecordAddress, Integer> orderMadeSafe = new HashMap<>();
  final List<Commit> commits = new ArrayList<>();

  private final Map<TopicPartition, Long> gaps = new HashMap<>();

  public RunHistory(Ordering ordering) {
    this.ordering = ordering;
  }

  /** Notes that the sink has confirmed the record to the partition's owner. */
  public void confirmed(RecordAddress origin) {
    confirmed.add(origin);
    appliedBySink.add(origin);
    setAside(origin);
  }

  /**
   * Notes that the sink has confirmed the record to a former owner. The record is not lost, but
   * this alone does not make it a delivered record on which its key must end.
   */
  public void confirmedToFormerOwner(RecordAddress origin) {
    appliedBySink.add(origin);
    setAside(origin);
  }

  /**
   * Notes that the user does not want the record: a transform or a rule dropped it, or an operator
   * discarded it.
   */
  public void givenUp(RecordAddress origin) {
    givenUp.add(origin);
    setAside(origin);
  }

  /**
   * Notes that the record's case was archived. The record stays in the DLQ, so it does not count as
   * delivered.
   */
  public void archived(RecordAddress origin) {
    confirmed.remove(origin);
  }

  /**
   * Notes that the sink has confirmed the record without writing it, and will report it later. Its
   * offset may be committed, and it becomes a dead letter whatever its error.
   */
  public void reportedLate(RecordAddress origin) {
    reportedLate.add(origin);
    faulty.add(origin);
    confirmed.remove(origin);
    setAside(origin);
  }

  public boolean wasReportedLate(RecordAddress origin) {
    return reportedLate.contains(origin);
  }

  /** Notes that the journal has a case for the record, so its offset may be committed. */
  public void setAside(RecordAddress origin) {
    orderMadeSafe.putIfAbsent(origin, orderMadeSafe.size());
  }

  public void committed(TopicPartition partition, long offset) {
    commits.add(new Commit(new RecordAddress(partition, offset), orderMadeSafe.size()));
  }

  /**
   * Notes that the records from that offset on will be delivered again. Each of them may fail this
   * time.
   */
  public void rewound(TopicPartition partition, long offset) {
    confirmed.removeIf(o -> o.topicPartition().equals(partition) && o.offset() >= offset);
  }

  /**
   * Notes that the records below that offset were consumed while the sink ran without Sidetrack.
   */
  public void gap(TopicPartition partition, long end) {
    gaps.merge(partition, end, Math::max);
  }

  /**
   * Notes that a former owner has read on past a gap. The cases that it opens there go to the DLQ
   * with the others below the gap.
   */
  public void widenGap(TopicPartition partition, long end) {
    gaps.computeIfPresent(partition, (same, before) -> Math.max(before, end));
  }

  boolean afterGap(RecordAddress origin) {
    return origin.offset() < gaps.getOrDefault(origin.topicPartition(), 0L);
  }

  public boolean wasConfirmed(RecordAddress origin) {
    return confirmed.contains(origin);
  }

  public boolean wasGivenUp(RecordAddress origin) {
    return givenUp.contains(origin);
  }
}
