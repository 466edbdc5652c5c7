package io.sidetrack.connect.promises;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toSet;

import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.RecordBytes;
import io.sidetrack.connect.letter.ordering.Ordering;
import io.sidetrack.connect.letter.record.FailedRecord;
import io.sidetrack.connect.letter.record.RawRecord;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;

/**
 * Sidetrack's promises, each with a check of a {@link RunHistory}. A check allows only the
 * exceptions that the manual states.
 */
public enum Promise {
  NOTHING_IS_LOST {
    @Override
    void check(RunHistory history, List<String> broken) {
      for (RunHistory.Commit commit : history.commits) {
        for (RecordAddress origin : history.sent.keySet()) {
          if (isBelow(origin, commit.next())
              && history.orderMadeSafe.getOrDefault(origin, Integer.MAX_VALUE)
                  >= commit.safeSoFar()) {
            broken.add(commit.next() + " was committed before " + origin + " was safe");
          }
        }
      }
      Set<RecordAddress> dead =
          history.deadLetters.stream().map(FailedRecord::origin).collect(toSet());
      Set<RecordAddress> rows =
          history.writes.stream()
              .map(RunHistory.Write::record)
              .filter(r -> r.bytes().value() != null && history.appliedBySink.contains(r.origin()))
              .map(RawRecord::origin)
              .collect(toSet());
      Map<Key, Long> newest =
          newest(history, r -> rows.contains(r.origin()) || history.wasReportedLate(r.origin()));
      for (RawRecord record : history.sent.values()) {
        RecordAddress origin = record.origin();
        boolean superseded =
            history.ordering == Ordering.LATEST
                && newest.getOrDefault(Key.of(record), -1L) > origin.offset();
        if (!history.appliedBySink.contains(origin)
            && !history.wasGivenUp(origin)
            // A crash can lose a late report. The simulation checks those of the other tasks.
            && !history.wasReportedLate(origin)
            && !history.openCases.contains(origin)
            && !dead.contains(origin)
            && !superseded) {
          broken.add(origin + " is lost: not delivered, given up, open or in the DLQ");
        }
      }
    }
  },

  NO_GOOD_RECORD_IS_BLAMED {
    @Override
    void check(RunHistory history, List<String> broken) {
      failedRecords(history)
          .filter(failedRecord -> failedRecord.attempts() > 0)
          .map(FailedRecord::origin)
          .filter(o -> !history.faulty.contains(o) && !history.unknownOutages.containsKey(o))
          .filter(o -> !wasMisjudged(history, o))
          .filter(o -> !history.retriable.contains(o) && !history.skipped.contains(o))
          .forEach(
              origin -> broken.add(origin + " was set aside as failed, and never failed alone"));
    }
  },

  AN_OUTAGE_IS_WAITED_OUT {
    @Override
    void check(RunHistory history, List<String> broken) {
      history.taskFailures.forEach(failure -> broken.add("a task failed: " + failure));
      for (FailedRecord failedRecord : history.deadLetters) {
        RecordAddress origin = failedRecord.origin();
        // A gap in the offsets sends every open case to the DLQ, whether or not the case has
        // failed.
        if (!history.faulty.contains(origin)
            && !history.skipped.contains(origin)
            && !history.afterGap(origin)
            && !wasMisjudged(history, origin)
            && !hadFailedBefore(history, origin)
            && !lostItsPlace(history, origin)) {
          broken.add(origin + " is in the DLQ through no fault of its own");
        }
      }
    }
  },

  THE_BYTES_ARE_THE_ORIGINAL_BYTES {
    @Override
    void check(RunHistory history, List<String> broken) {
      Stream.concat(
              failedRecords(history).map(FailedRecord::record),
              history.writes.stream().map(RunHistory.Write::record))
          .filter(record -> !isAsSent(history, record))
          .forEach(record -> broken.add(record.origin() + " is not as it was sent"));
    }
  },

  EACH_KEY_ENDS_ON_ITS_NEWEST_RECORD {
    @Override
    void check(RunHistory history, List<String> broken) {
      if (history.ordering == Ordering.NONE) {
        return;
      }
      // A record that was delivered again and then set aside no longer counts as delivered. A
      // record that was replayed with --allow-stale is exempt from key order.
      Predicate<RawRecord> delivered =
          r ->
              history.wasConfirmed(r.origin())
                  && !history.wasGivenUp(r.origin())
                  && !history.openCases.contains(r.origin())
                  && !history.replayedAsStale.contains(r.origin());
      Map<Key, Long> newest = newest(history, delivered);
      Map<Key, RecordAddress> last = new HashMap<>();
      for (RunHistory.Write write : history.writes) {
        RecordAddress origin = write.record().origin();
        Key key = Key.of(history.sent.getOrDefault(origin, write.record()));
        // A former owner's write of an older record is a limit that the manual states. Its write of
        // the newest record counts, because it may close the case before the next owner's fence.
        if (!write.byFormerOwner() || Long.valueOf(origin.offset()).equals(newest.get(key))) {
          last.put(key, origin);
        }
      }
      newest.forEach(
          (key, offset) -> {
            RecordAddress end = last.get(key);
            if (end.offset() < offset && !history.replayedAsStale.contains(end)) {
              broken.add("key %s ends on %s, after offset %d".formatted(key.text, end, offset));
            }
          });
      checkInPlaceOrder(history, delivered, broken);
    }
  },

  A_REPLAY_REACHES_ONLY_THE_SINK_THAT_FAILED {
    @Override
    void check(RunHistory history, List<String> broken) {
      history.inSource.stream()
          .filter(origin -> !history.sent.containsKey(origin))
          .forEach(origin -> broken.add(origin + " is in a source topic, and no producer sent it"));
    }
  },

  ONE_RECORD_NEVER_STOPS_THE_OTHERS {
    @Override
    void check(RunHistory history, List<String> broken) {
      history.stuck.forEach(origin -> broken.add(origin + " could be delivered, and was not"));
    }
  };

  abstract void check(RunHistory history, List<String> broken);

  /**
   * Returns the ways in which the run broke this promise, which is an empty list if it kept the
   * promise.
   */
  public List<String> brokenBy(RunHistory history) {
    List<String> broken = new ArrayList<>();
    check(history, broken);
    return broken;
  }

  /** The promises that the run broke, each with a few examples. */
  public static Map<Promise, List<String>> checkAll(RunHistory history) {
    Map<Promise, List<String>> verdicts = new EnumMap<>(Promise.class);
    for (Promise promise : values()) {
      List<String> examples = promise.brokenBy(history).stream().distinct().limit(5).toList();
      if (!examples.isEmpty()) {
        verdicts.put(promise, examples);
      }
    }
    return verdicts;
  }

  private record Key(TopicPartition partition, String text) {
    static Key of(RawRecord record) {
      byte[] key = record.bytes().key();
      return new Key(record.origin().topicPartition(), key == null ? null : new String(key, UTF_8));
    }
  }

  /**
   * Returns, for each key, the highest offset among the sent records that match. Records with a
   * null key are left out.
   */
  private static Map<Key, Long> newest(RunHistory history, Predicate<RawRecord> matches) {
    Map<Key, Long> newest = new HashMap<>();
    for (RawRecord record : history.sent.values()) {
      if (record.bytes().key() != null && matches.test(record)) {
        newest.merge(Key.of(record), record.origin().offset(), Math::max);
      }
    }
    return newest;
  }

  /** Whether the record failed in an outage that a sink's false confirmation seemed to rule out. */
  private static boolean wasMisjudged(RunHistory history, RecordAddress origin) {
    return history.confirmedDuringOutage
        && (history.unknownOutages.containsKey(origin)
            || history.ambiguousOutages.containsKey(origin));
  }

  /**
   * Whether the record failed in two outages, or in one outage after it had been parked during a
   * run of failures.
   */
  private static boolean hadFailedBefore(RunHistory history, RecordAddress origin) {
    Set<Integer> outages = new HashSet<>(history.unknownOutages.getOrDefault(origin, Set.of()));
    outages.addAll(history.ambiguousOutages.getOrDefault(origin, Set.of()));
    boolean parked =
        history.retryTopicRecords.stream()
            .anyMatch(l -> l.origin().equals(origin) && l.attempts() == 0 && l.firstFailure() != 0);
    return outages.size() + (parked ? 1 : 0) > 1;
  }

  /**
   * Whether the record should have kept its place, but became a case at a time when it could not be
   * decoded.
   */
  private static boolean lostItsPlace(RunHistory history, RecordAddress origin) {
    return history.inPlace.contains(origin)
        && history.retryTopicRecords.stream()
            .anyMatch(failedRecord -> failedRecord.origin().equals(origin));
  }

  /**
   * Checks that the last write of a truncate comes after the write of every older row, and before
   * the write of every newer row.
   */
  private static void checkInPlaceOrder(
      RunHistory history, Predicate<RawRecord> delivered, List<String> broken) {
    Map<RecordAddress, Integer> lastWrites = new HashMap<>();
    for (int i = 0; i < history.writes.size() && !history.inPlace.isEmpty(); i++) {
      if (!history.writes.get(i).byFormerOwner()) {
        lastWrites.put(history.writes.get(i).record().origin(), i);
      }
    }
    for (RecordAddress truncate : history.inPlace) {
      if (!delivered.test(history.sent.get(truncate))
          || history.corrections.containsKey(truncate)
          || history.skipped.contains(truncate)) {
        continue;
      }
      newest(history, delivered)
          .forEach(
              (key, offset) -> {
                RecordAddress row = new RecordAddress(key.partition, offset);
                boolean writtenLater = lastWrites.get(row) > lastWrites.get(truncate);
                if (key.partition.equals(truncate.topicPartition())
                    && writtenLater != offset > truncate.offset()) {
                  broken.add(row + " was written on the wrong side of " + truncate);
                }
              });
    }
  }

  private static Stream<FailedRecord> failedRecords(RunHistory history) {
    return Stream.concat(history.retryTopicRecords.stream(), history.deadLetters.stream());
  }

  private static boolean isBelow(RecordAddress origin, RecordAddress next) {
    return origin.offset() < next.offset()
        && origin.partition() == next.partition()
        && origin.topic().equals(next.topic());
  }

  private static boolean isAsSent(RunHistory history, RawRecord record) {
    RawRecord sent = history.sent.get(record.origin());
    return sent != null
        && sent.timestamp() == record.timestamp()
        && sent.timestampType() == record.timestampType()
        && Stream.concat(
                Stream.of(sent.bytes()),
                history.corrections.getOrDefault(record.origin(), List.of()).stream())
            .anyMatch(recordBytes -> sameBytes(recordBytes, record.bytes()));
  }

  private static boolean sameBytes(RecordBytes a, RecordBytes b) {
    return Arrays.equals(a.key(), b.key())
        && Arrays.equals(a.value(), b.value())
        && a.headers().equals(b.headers());
  }
}
