package io.sidetrack.connect.reprocess;

import io.sidetrack.connect.store.Scanner;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** Goes through one partition of a DLQ, a fetch at a time. A letter stays first until passed. */
final class Cursor {
  final TopicPartition partition;

  /** Read and not yet passed. */
  final Deque<ConsumerRecord<byte[], byte[]>> ahead = new ArrayDeque<>();

  private final Bookmark.@Nullable Run run;
  private long read;
  private long end;

  Cursor(TopicPartition partition, Bookmark start) {
    this.partition = partition;
    this.run = start.run();
    this.read = start.offset();
  }

  /** Takes the partition's present end. A single run stops at its own. */
  void reach(long latest) {
    end = run == null ? latest : Math.min(latest, run.end());
  }

  /** Reads on if nothing lies ahead. */
  void fetch(Scanner scanner) {
    if (!ahead.isEmpty() || read >= end) {
      return;
    }
    scanner.start(Map.of(partition, read), Map.of(partition, end));
    while (ahead.isEmpty() && !scanner.done()) {
      ahead.addAll(scanner.next());
    }
    read = scanner.done() ? end : ahead.getLast().offset() + 1;
  }

  /** Moves past the first letter, and returns the place after it. */
  Bookmark pass() {
    return new Bookmark(ahead.remove().offset() + 1, run);
  }

  boolean atEnd() {
    return ahead.isEmpty() && read >= end;
  }
}
