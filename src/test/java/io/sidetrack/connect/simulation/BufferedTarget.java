package io.sidetrack.connect.simulation;

import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.record.Failure;
import io.sidetrack.connect.letter.record.RawRecord;
import io.sidetrack.connect.verdict.ClassifiedError;
import io.sidetrack.connect.verdict.ClassifiedError.Ambiguity;
import io.sidetrack.connect.verdict.ClassifiedError.Trait;
import io.sidetrack.connect.verdict.Verdict;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.common.TopicPartition;

/** What a buffered sink writes to, and what is wrong with each record. It outlives every task. */
final class BufferedTarget {
  static final ClassifiedError DOWN = error("down", Verdict.HOLD, Trait.WHOLE_SINK, Ambiguity.NONE);

  private static final ClassifiedError UNKNOWN_OUTAGE =
      error("odd-outage", Verdict.RETRY, Trait.UNKNOWN, Ambiguity.NONE);
  private static final ClassifiedError NO_TABLE =
      error("no-table", Verdict.HOLD, Trait.NONE, Ambiguity.REPEATABLE);

  /** What is wrong with a record, until an operator corrects it. */
  enum Flaw {
    NONE(null),
    /** A transform drops it. */
    FILTERED(null),
    UNDECODABLE(error("undecodable", Verdict.DEAD_LETTER, Trait.NONE, Ambiguity.NONE)),
    /** A transform throws an error that no rule knows. */
    TRANSFORM_BUG(error("bug", Verdict.RETRY, Trait.UNKNOWN, Ambiguity.NONE)),
    /** The sink refuses it before it writes anything. */
    TEXT_IN_NUMBER(error("text", Verdict.DEAD_LETTER, Trait.NONE, Ambiguity.NONE)),
    /** The sink fails while writing it, which leaves its task unsound. */
    NULL_IN_REQUIRED(error("null", Verdict.DEAD_LETTER, Trait.NONE, Ambiguity.NONE)),
    /** S3's sink reports it. The others throw. */
    REPORTED(error("reported", Verdict.DEAD_LETTER, Trait.NONE, Ambiguity.NONE)),
    /** S3's sink reports it, and a user's rule says to fail the task. No random schedule has it. */
    FATAL_BY_RULE(error("fatal", Verdict.FAIL, Trait.NONE, Ambiguity.NONE)),
    DROPPED_BY_RULE(error("dropped", Verdict.DROP, Trait.NONE, Ambiguity.NONE)),
    UNKNOWN_ERROR(error("odd", Verdict.RETRY, Trait.UNKNOWN, Ambiguity.NONE)),
    OF_MISSING_TABLE(NO_TABLE),
    /** It fails on its first few tries, and is good from then on. */
    EARLY(error("early", Verdict.RETRY, Trait.NONE, Ambiguity.NONE));

    final ClassifiedError error;

    Flaw(ClassifiedError error) {
      this.error = error;
    }
  }

  enum Downtime {
    NONE,
    /** Every write fails with an error that names the cause. */
    KNOWN,
    /** Every record fails with an error that no rule knows. */
    UNKNOWN,
    /** Every record fails as a record of a missing table does. */
    AMBIGUOUS
  }

  /**
   * One row of the target.
   *
   * @param scrambled whether it has a neighbour's values
   */
  record Row(RawRecord record, boolean scrambled) {}

  final Map<RecordAddress, Flaw> flaws = new HashMap<>();
  final List<Row> rows = new ArrayList<>();

  /** S3's objects, by the sink address of their first record. An upload replaces an object. */
  final Map<RecordAddress, List<Row>> objects = new HashMap<>();

  /** The offset that Snowflake or ClickHouse has stored for each sink partition. */
  final Map<TopicPartition, Long> storedOffsets = new HashMap<>();

  /** The sink partitions whose last ClickHouse insert was begun and is not known to have ended. */
  final Set<TopicPartition> unfinishedInserts = new HashSet<>();

  /** The tokens of ClickHouse's recent inserts, by which the server drops a repeat. */
  final Set<RecordAddress> insertTokens = new HashSet<>();

  /** The one writer that may append to each Snowflake channel. */
  final Map<TopicPartition, Object> channelWriters = new HashMap<>();

  /** How often the converters have been given each record. */
  final Map<RecordAddress, Integer> reads = new HashMap<>();

  /** The records of each S3 object that a frozen task replaced with a different one. */
  final Set<RecordAddress> inLateUploads = new HashSet<>();

  Downtime downtime = Downtime.NONE;
  boolean registryIsDown;

  /** How often ClickHouse's sink has taken a return to offset 0 for a re-created topic. */
  int stateResets;

  private final Map<RecordAddress, Integer> earlyFailures = new HashMap<>();

  static ClassifiedError error(String code, Verdict verdict, Trait trait, Ambiguity ambiguity) {
    return new ClassifiedError(verdict, trait, ambiguity, Failure.of(code, code), "");
  }

  static boolean isCorrected(RawRecord record) {
    return Arrays.equals(record.bytes().value(), Simulation.bytes(FakeDatabase.CORRECTED));
  }

  Flaw flawOf(RawRecord record) {
    return isCorrected(record) ? Flaw.NONE : flaws.get(record.origin());
  }

  /** The error of writing this record now, apart from a known outage, or null. */
  ClassifiedError errorOf(RawRecord record) {
    if (downtime == Downtime.UNKNOWN || downtime == Downtime.AMBIGUOUS) {
      return downtime == Downtime.UNKNOWN ? UNKNOWN_OUTAGE : NO_TABLE;
    }
    Flaw flaw = flawOf(record);
    return flaw == Flaw.EARLY && earlyFailures.merge(record.origin(), 1, Integer::sum) > 3
        ? null
        : flaw.error;
  }

  List<Row> allRows() {
    List<Row> all = new ArrayList<>(rows);
    objects.values().forEach(all::addAll);
    return all;
  }
}
