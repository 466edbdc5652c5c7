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
 * What a run did, as an observer outside Sidetrack saw it. The simulation and {@code bin/chaos}
 * each fill one in, and every {@link Promise} judges it. A fact that a run cannot observe is left
 * out.
 */
public final class RunHistory {
  /** One record that the sink applied. */
  public record Write(RawRecord record, boolean byFormerOwner) {}

  /** A source offset that the broker took, and how many records were safe by then. */
  record Commit(RecordAddress next, int safeSoFar) {}

  public final Ordering ordering;

  /** The records that producers wrote. */
  public final Map<RecordAddress, RawRecord> sent = new LinkedHashMap<>();

  /** Every record that the source topics hold at the end. */
  public final Set<RecordAddress> inSource = new HashSet<>();

  /** The sink's writes, in order. */
  public final List<Write> writes = new ArrayList<>();

  /** Every letter that reached the DLQ. */
  public final List<FailedRecord> deadLetters = new ArrayList<>();

  /** Every letter that reached a retry topic. */
  public final List<FailedRecord> retryTopicRecords = new ArrayList<>();

  /** The cases that are open at the end, with bytes that can be read. */
  public final Set<RecordAddress> openCases = new HashSet<>();

  /** The records that failed alone, or that the sink named, through a fault of their own. */
  public final Set<RecordAddress> faulty = new HashSet<>();

  /** For a record that failed alone in outages that no rule knows, which outages those were. */
  public final Map<RecordAddress, Set<Integer>> unknownOutages = new HashMap<>();

  /** The same for outages whose error can also be one record's, such as a missing column. */
  public final Map<RecordAddress, Set<Integer>> ambiguousOutages = new HashMap<>();

  /** The records that met such an outage at a time when the manual allows it to cost a retry. */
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

  /** Why a task failed. */
  public final List<Throwable> taskFailures = new ArrayList<>();

  final Set<RecordAddress> confirmed = new HashSet<>();
  final Set<RecordAddress> appliedBySink = new HashSet<>();
  final Set<RecordAddress> givenUp = new HashSet<>();
  final Map<RecordAddress, Integer> orderMadeSafe = new HashMap<>();
  final List<Commit> commits = new ArrayList<>();

  private final Map<TopicPartition, Long> gaps = new HashMap<>();

  public RunHistory(Ordering ordering) {
    this.ordering = ordering;
  }

  /** The sink has told the partition's owner that it has the record. */
  public void confirmed(RecordAddress origin) {
    confirmed.add(origin);
    appliedBySink.add(origin);
    setAside(origin);
  }

  /** The sink has told a former owner, whose word on the key's order no longer counts. */
  public void confirmedToFormerOwner(RecordAddress origin) {
    appliedBySink.add(origin);
    setAside(origin);
  }

  /** The user did without the record: a transform or a rule dropped it, or they discarded it. */
  public void givenUp(RecordAddress origin) {
    givenUp.add(origin);
    setAside(origin);
  }

  /**
   * The record's case has closed with its letter left in the DLQ, so it is not among the delivered.
   */
  public void archived(RecordAddress origin) {
    confirmed.remove(origin);
  }

  /** The journal has a case for the record. */
  public void setAside(RecordAddress origin) {
    orderMadeSafe.putIfAbsent(origin, orderMadeSafe.size());
  }

  public void committed(TopicPartition partition, long offset) {
    commits.add(new Commit(new RecordAddress(partition, offset), orderMadeSafe.size()));
  }

  /** The user has asked for the records from that offset again, and each may fail this time. */
  public void rewound(TopicPartition partition, long offset) {
    confirmed.removeIf(o -> o.topicPartition().equals(partition) && o.offset() >= offset);
  }

  /** The records below that offset went by while the sink ran unwrapped. */
  public void gap(TopicPartition partition, long end) {
    gaps.merge(partition, end, Math::max);
  }

  /**
   * A former owner has read on past a gap, and the cases that it opens there fall with the rest.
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
