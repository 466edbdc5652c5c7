package io.sidetrack.connect.reprocess;

import io.sidetrack.connect.store.kafka.OrderedProducer;
import io.sidetrack.connect.triage.codec.RecordCodecs;
import io.sidetrack.connect.triage.query.StoredRecord;
import io.sidetrack.connect.triage.replay.ReplayDecision;
import io.sidetrack.connect.triage.replay.ReplayRecipient;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Where the reprocessor's replays go: into a wrapped connector, or to a plain topic. */
interface ReplayDestination extends ReplayRecipient, AutoCloseable {
  /** Drops cached state that may be out of date, and returns the DLQ topics to read. */
  List<String> refreshAndListDlqs();

  /**
   * The key and value converter settings of the connector that reads the replays; empty for a plain
   * topic, whose reader is not known.
   */
  Map<String, String> converterSettings();

  /**
   * Whether it is too early to tell from the journal what has become of a dead letter.
   *
   * @param timestamp the dead letter's Kafka timestamp
   */
  boolean mustWaitForJournal(StoredRecord stored, long timestamp);

  /**
   * Returns the dead letter, with its open case attached if it has one. Returns null if the dead
   * letter has been dealt with and needs no replay.
   */
  @Nullable StoredRecord findIfStillToReplay(StoredRecord stored);

  /** The record to write for a replay that the planner has decided on. */
  OrderedProducer.TopicRecord buildReplayRecord(
      StoredRecord stored, ReplayDecision.Replay replay, RecordCodecs codecs);

  /**
   * The event that records a refusal in the audit trail; null if this destination has no events
   * topic.
   */
  OrderedProducer.@Nullable TopicRecord buildRefusalEvent(StoredRecord stored, String why);

  @Override
  void close();
}
