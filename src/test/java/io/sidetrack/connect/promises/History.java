package io.sidetrack.connect.promises;

import io.sidetrack.connect.delivery.port.Ordering;
import io.sidetrack.connect.letter.Address;
import io.sidetrack.connect.letter.Letter;
import io.sidetrack.connect.letter.RawRecord;
import io.sidetrack.connect.letter.Wire;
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
public final class History {
  /** One record that the sink applied. */
  public record Write(RawRecord record, boolean byFormerOwner) {}

  /** A source offset that the broker took, and how many records were safe by then. */
  record Commit(Address next, int safeSoFar) {}

  public final Ordering ordering;

  /** The records that producers wrote. */
  public final Map<Address, RawRecord> sent = new LinkedHashMap<>();

  /** Every record that the source topics hold at the end. */
  public final Set<Address> inSource = new HashSet<>();

  /** The sink's writes, in order. */
  public final List<Write> writes = new ArrayList<>();

  /** Every letter that reached the DLQ. */
  public final List<Letter> deadLetters = new ArrayList<>();

  /** Every letter that reached a retry topic. */
  public final List<Letter> retryTopicRecords = new ArrayList<>();

  /** The cases that are open at the end, with bytes that can be read. */
  public final Set<Address> openCases = new HashSet<>();

  /** The records that failed alone, or that the sink named, through a fault of their own. */
  public final Set<Address> faulty = new HashSet<>();

  /** For a record that failed alone in outages that no rule knows, which outages those were. */
  public final Map<Address, Set<Integer>> unknownOutages = new HashMap<>();

  /** The same for outages whose error can also be one record's, such as a missing column. */
  public final Map<Address, Set<Integer>> ambiguousOutages = new HashMap<>();

  /** The records that met such an outage at a time when the manual allows it to cost a retry. */
  public final Set<Address> retriable = new HashSet<>();

  /** The records that keep their place in their partition, as a truncate does. */
  public final Set<Address> inPlace = new HashSet<>();

  /** The records that an operator's skip request set aside. */
  public final Set<Address> skipped = new HashSet<>();

  /** The records that could have been delivered after the last fault, and were not in time. */
  public final List<Address> stuck = new ArrayList<>();

  /** The records that an operator replayed with {@code --allow-stale}. */
  public final Set<Address> replayedAsStale = new HashSet<>();

  /** The bytes that operators sent in place of a record's own. */
  public final Map<Address, List<Wire>> corrections = new HashMap<>();

  /** Why a task failed. */
  public final List<Throwable> taskFailures = new ArrayList<>();

  final Set<Address> confirmed = new HashSet<>();
  final Set<Address> appliedBySink = new HashSet<>();
  final Set<Address> givenUp = new HashSet<>();
  final Map<Address, Integer> orderMadeSafe = new HashMap<>();
  final List<Commit> commits = new ArrayList<>();

  private final Map<TopicPartition, Long> gaps = new HashMap<>();

  public History(Ordering ordering) {
    this.ordering = ordering;
  }

  /** The sink has told the partition's owner that it has the record. */
  public void confirmed(Address origin) {
    confirmed.add(origin);
    appliedBySink.add(origin);
    setAside(origin);
  }

  /** The sink has told a former owner, whose word on the key's order no longer counts. */
  public void confirmedToFormerOwner(Address origin) {
    appliedBySink.add(origin);
    setAside(origin);
  }

  /** The user did without the record: a transform or a rule dropped it, or they discarded it. */
  public void givenUp(Address origin) {
    givenUp.add(origin);
    setAside(origin);
  }

  /**
   * The record's case has closed with its letter left in the DLQ, so it is not among the delivered.
   */
  public void archived(Address origin) {
    confirmed.remove(origin);
  }

  /** The journal has a case for the record. */
  public void setAside(Address origin) {
    orderMadeSafe.putIfAbsent(origin, orderMadeSafe.size());
  }

  public void committed(TopicPartition partition, long offset) {
    commits.add(new Commit(new Address(partition, offset), orderMadeSafe.size()));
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

  boolean afterGap(Address origin) {
    return origin.offset() < gaps.getOrDefault(origin.topicPartition(), 0L);
  }

  public boolean wasConfirmed(Address origin) {
    return confirmed.contains(origin);
  }

  public boolean wasGivenUp(Address origin) {
    return givenUp.contains(origin);
  }
}
