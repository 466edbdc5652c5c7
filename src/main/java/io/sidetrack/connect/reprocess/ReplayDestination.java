package io.sidetrack.connect.reprocess;

import io.sidetrack.connect.store.kafka.OrderedProducer;
import io.sidetrack.connect.triage.query.StoredRecord;
import io.sidetrack.connect.triage.replay.ReplayDecision;
import io.sidetrack.connect.triage.replay.ReplayTarget;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Where replays go: into a wrapped connector, or to a plain topic. */
interface ReplayDestination extends ReplayTarget, AutoCloseable {
  /** Forgets what may be out of date, and returns the DLQs to read. */
  List<String> refresh();

  /** The converter settings of whatever reads the replays, as far as they are known. */
  Map<String, String> converters();

  /** Whether it is too early to tell what has become of a letter with this Kafka timestamp. */
  boolean mustWaitForJournal(StoredRecord stored, long written);

  /** The letter with its case, if it has one; null if it has been dealt with. */
  @Nullable StoredRecord attachCaseIfUnresolved(StoredRecord stored);

  /** The record to write for a replay that the planner has decided on. */
  OrderedProducer.TopicRecord replayRecord(StoredRecord stored, ReplayDecision.Replay replay);

  /** The record that tells the audit trail of a refusal; null if there is no such trail. */
  OrderedProducer.@Nullable TopicRecord refusalEvent(StoredRecord stored, String why);

  @Override
  void close();
}
