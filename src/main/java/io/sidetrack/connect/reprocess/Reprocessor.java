package io.sidetrack.connect.reprocess;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.sidetrack.connect.letter.Wire;
import io.sidetrack.connect.reprocess.Decision.Kind;
import io.sidetrack.connect.store.Appender;
import io.sidetrack.connect.store.Cluster;
import io.sidetrack.connect.store.Scanner;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.header.ConnectHeaders;
import org.apache.kafka.connect.source.SourceRecord;
import org.apache.kafka.connect.storage.OffsetStorageReader;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Takes the DLQ's letters in order and at the allowed rate, and turns decisions into records. */
final class Reprocessor implements AutoCloseable {
  private static final Logger log = LoggerFactory.getLogger(Reprocessor.class);
  private static final long REFRESH_NANOS = SECONDS.toNanos(1);
  private static final long REPORT_NANOS = MINUTES.toNanos(1);

  /** How much unused time may be made up for. It outlasts the task's rest between polls. */
  private static final long SLACK_NANOS = MILLISECONDS.toNanos(100);

  private final String name;
  private final Destination destination;
  private final Examiner examiner;
  private final Dlq dlq;
  private final Scanner scanner;
  private final long nanosEach;
  private final Map<Kind, Long> tally = new EnumMap<>(Kind.class);
  private long nextTurn = System.nanoTime();
  private long nextRefresh = nextTurn;
  private long nextReport = nextTurn;
  private boolean unreported;
  private int round;

  /** The cluster, the destination and the correction stay the caller's to close. */
  Reprocessor(
      ReprocessorConfig config,
      Cluster cluster,
      Destination destination,
      Correction correction,
      OffsetStorageReader offsets) {
    this.destination = destination;
    name = config.name();
    examiner = new Examiner(config, cluster, destination, correction);
    dlq = new Dlq(cluster, offsets, config.runsOnce());
    nanosEach = SECONDS.toNanos(1) / config.getInt(ReprocessorConfig.RATE);
    scanner = cluster.scanner();
  }

  /**
   * Goes through at most one fetch of letters, and says whether it passed any. If it throws, the
   * records added so far still stand for letters that it has passed.
   */
  boolean advance(List<SourceRecord> records) {
    if (isTime(nextRefresh)) {
      dlq.refresh(destination.refresh());
      nextRefresh = System.nanoTime() + REFRESH_NANOS;
    }
    List<Cursor> cursors = new ArrayList<>(dlq.cursors());
    Collections.rotate(cursors, round++);
    boolean moved = cursors.stream().anyMatch(cursor -> advance(cursor, records));
    unreported |= moved;
    if (dlq.finished()) {
      log.info("{} has finished its run. {}", name, summary());
    } else if (unreported && isTime(nextReport)) {
      log.info("{} is at work. {}", name, summary());
      nextReport = System.nanoTime() + REPORT_NANOS;
      unreported = false;
    }
    return moved;
  }

  private boolean advance(Cursor cursor, List<SourceRecord> records) {
    cursor.fetch(scanner);
    int before = cursor.ahead.size();
    while (!cursor.ahead.isEmpty() && isTime(nextTurn)) {
      Decision decision = examiner.examine(cursor.ahead);
      if (decision.kind() == Kind.WAIT) {
        break;
      }
      if (decision.kind() == Kind.REPLAYED) {
        nextTurn = Math.max(nextTurn, System.nanoTime() - SLACK_NANOS) + nanosEach;
      }
      tally.merge(decision.kind(), 1L, Long::sum);
      Bookmark after = cursor.pass();
      if (decision.record() != null) {
        records.add(recordOf(decision.record(), cursor, after));
      }
    }
    return cursor.ahead.size() < before;
  }

  boolean finished() {
    return dlq.finished();
  }

  private static boolean isTime(long nanoTime) {
    return System.nanoTime() - nanoTime >= 0;
  }

  /** It has no timestamp, so it gets the time of writing, and retention counts from then. */
  private static SourceRecord recordOf(Appender.Item item, Cursor cursor, Bookmark after) {
    Wire wire = item.wire();
    ConnectHeaders headers = new ConnectHeaders();
    wire.headers().forEach(h -> headers.add(h.key(), h.value(), Schema.OPTIONAL_BYTES_SCHEMA));
    return new SourceRecord(
        Bookmark.keyOf(cursor.partition),
        after.write(),
        item.topic(),
        item.partition(),
        Schema.OPTIONAL_BYTES_SCHEMA,
        wire.key(),
        Schema.OPTIONAL_BYTES_SCHEMA,
        wire.value(),
        null,
        headers);
  }

  private String summary() {
    return "Since the task started: %d replayed, %d refused, %d not selected, %d dealt with before.%s"
        .formatted(
            tally.getOrDefault(Kind.REPLAYED, 0L),
            tally.getOrDefault(Kind.REFUSED, 0L),
            tally.getOrDefault(Kind.NOT_SELECTED, 0L),
            tally.getOrDefault(Kind.DEALT_WITH, 0L),
            examiner.doubt());
  }

  @Override
  public void close() {
    scanner.close();
    examiner.close();
  }
}
