package io.sidetrack.connect.reprocess;

import static io.sidetrack.connect.reprocess.ReprocessorConfig.ALLOW_STALE;
import static io.sidetrack.connect.reprocess.ReprocessorConfig.CONNECTOR;
import static io.sidetrack.connect.reprocess.ReprocessorConfig.DELAY;
import static io.sidetrack.connect.reprocess.ReprocessorConfig.MAX_REPLAYS;
import static io.sidetrack.connect.reprocess.ReprocessorConfig.ORIGIN_CONNECTOR;
import static io.sidetrack.connect.reprocess.ReprocessorConfig.ORIGIN_TOPIC;
import static io.sidetrack.connect.reprocess.ReprocessorConfig.SCAN_SOURCE;
import static io.sidetrack.connect.reprocess.ReprocessorConfig.WHERE;
import static java.util.Objects.requireNonNull;

import io.sidetrack.connect.store.kafka.OrderedProducer;
import io.sidetrack.connect.store.tools.ClusterClient;
import io.sidetrack.connect.text.Quoting;
import io.sidetrack.connect.triage.codec.CorrectionCheck;
import io.sidetrack.connect.triage.codec.RecordCodecs;
import io.sidetrack.connect.triage.query.FilterEvaluator;
import io.sidetrack.connect.triage.query.StoredRecord;
import io.sidetrack.connect.triage.replay.DeadLetterOwnership;
import io.sidetrack.connect.triage.replay.ReplayCorrection;
import io.sidetrack.connect.triage.replay.ReplayDecision;
import io.sidetrack.connect.triage.replay.ReplayDecision.LeftOut;
import io.sidetrack.connect.triage.replay.ReplayPlanner;
import io.sidetrack.connect.triage.replay.SourceScan;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Decides what the reprocessor does with each dead letter. This class decides whether a dead letter
 * is due, still unresolved and selected, and the {@link ReplayPlanner} then decides whether it can
 * be replayed.
 *
 * <p>During an outage of Kafka or the schema registry, {@link #decide} throws. The dead letter then
 * stays in the buffer of its {@link DlqPartitionReader}, and is examined again later.
 */
final class ReprocessDecider implements AutoCloseable {
  private static final Logger log = LoggerFactory.getLogger(ReprocessDecider.class);

  private final ReprocessorConfig config;
  private final ReplayDestination destination;
  private final ReplayCorrection correction;
  private final RecordCodecs codecs;
  private final FilterEvaluator evaluator;
  private final SourceScanCache sourceScans;
  private final ReplayPlanner planner;
  private final long delayMs;
  private final @Nullable String originConnector;

  /**
   * The last wait that was logged for each DLQ partition, so that each poll does not log it again.
   */
  private final Map<TopicPartition, Wait> loggedWaits = new HashMap<>();

  /** The reasons for an unchecked correction that were logged. Each is true of many records. */
  private final Set<String> loggedUnchecked = new HashSet<>();

  private record Wait(long dlqOffset, String reason) {}

  ReprocessDecider(
      ReprocessorConfig config,
      ClusterClient cluster,
      ReplayDestination destination,
      ConfiguredCorrection correction) {
    this.config = config;
    this.destination = destination;
    codecs =
        new RecordCodecs(destination::converterSettings, config.converterOverrides(), Map.of());
    this.correction = correction.using(codecs);
    evaluator = new FilterEvaluator(config.compileFilter(), codecs);
    // A condition that reads an unknown field of "error" gets only a warning, and not a validation
    // error, because a reprocessor that already runs with such a condition must be able to restart.
    for (String mistake : evaluator.filter().unknownErrorFields()) {
      log.warn(
          "{}: {} cannot work as written. At {}", config.name(), WHERE, Quoting.forLog(mistake));
    }
    sourceScans = new SourceScanCache(cluster, this::parse);
    planner =
        ReplayPlanner.forReprocessor(
            destination, config.getBoolean(ALLOW_STALE), config.getInt(MAX_REPLAYS));
    delayMs = config.delay().toMillis();
    originConnector =
        config.optionalString(
            config.optionalString(ORIGIN_CONNECTOR) == null ? CONNECTOR : ORIGIN_CONNECTOR);
  }

  /**
   * Decides about the first of a DLQ partition's buffered dead letters. The others are passed only
   * so that one scan of the source topic can serve them all.
   */
  ReprocessDecision decide(Collection<ConsumerRecord<byte[], byte[]>> buffered) {
    ConsumerRecord<byte[], byte[]> first = buffered.iterator().next();
    if (!config.runsOnce() && first.timestamp() > System.currentTimeMillis() - delayMs) {
      return logAndReturnWait(first, "it is younger than " + DELAY);
    }
    StoredRecord parsed = parse(first);
    if (parsed.copyStatus() == StoredRecord.CopyStatus.GONE) {
      return refuse(parsed, "The dead letter's headers are damaged");
    }
    if (DeadLetterOwnership.isAnothers(parsed, originConnector)) {
      return logAndPassOver(parsed, ReprocessDecision.NOT_SELECTED, "another connector wrote it");
    }
    if (destination.mustWaitForJournal(parsed, first.timestamp())) {
      return logAndReturnWait(
          first, "the journal does not show its case yet, or shows a pending release");
    }
    StoredRecord stored = destination.findIfStillToReplay(parsed);
    if (stored == null) {
      return logAndPassOver(
          parsed,
          ReprocessDecision.DEALT_WITH,
          "it has no open case, a newer copy, or a request pending");
    }
    if (!evaluator.test(stored)) {
      return logAndPassOver(stored, ReprocessDecision.NOT_SELECTED, WHERE + " does not select it");
    }
    return planReplay(stored, buffered);
  }

  private StoredRecord parse(ConsumerRecord<byte[], byte[]> deadLetter) {
    return StoredRecord.of(deadLetter, config.optionalString(ORIGIN_TOPIC));
  }

  private ReprocessDecision planReplay(
      StoredRecord stored, Collection<ConsumerRecord<byte[], byte[]>> buffered) {
    SourceScan scan =
        config.getBoolean(SCAN_SOURCE) ? each -> sourceScans.findingFor(each, buffered) : null;
    ReplayDecision decision = planner.plan(stored, scan, correction);
    if (decision instanceof ReplayDecision.Replay replay) {
      OrderedProducer.TopicRecord record = destination.buildReplayRecord(stored, replay, codecs);
      warnAbout(stored, replay.check());
      log.debug(
          "{} replays {} through topic {}",
          config.name(),
          Quoting.forLog(stored.id()),
          record.topic());
      return new ReprocessDecision(ReprocessDecision.Kind.REPLAYED, record);
    }
    LeftOut leftOut = (LeftOut) decision;
    // Some of the planner's explanations name the CLI's options, so they are replaced here with
    // text that names the reprocessor's settings.
    return switch (leftOut.reason()) {
      case DROPPED_BY_CORRECTION ->
          logAndPassOver(stored, ReprocessDecision.NOT_SELECTED, "a transform dropped it");
      case CORRECTION_FAILED -> refuseFailedCorrection(stored, requireNonNull(leftOut.error()));
      case REPLAY_LIMIT_REACHED ->
          refuse(
              stored,
              "It has been replayed as often as %s=%d allows"
                  .formatted(MAX_REPLAYS, config.getInt(MAX_REPLAYS)));
      case STALE ->
          refuse(
              stored,
              "A later record of its key may have reached the sink: a replay needs " + ALLOW_STALE);
      case TOPIC_UNKNOWN ->
          refuse(stored, "The dead letter does not name its topic: set " + ORIGIN_TOPIC);
      default -> refuse(stored, leftOut.explanation());
    };
  }

  /** Nobody is there to confirm a delete, and a config may mean one, so it only gets a warning. */
  private void warnAbout(StoredRecord stored, CorrectionCheck check) {
    if (check.delete()) {
      log.warn(
          "{} has corrected {}. {}",
          config.name(),
          Quoting.forLog(stored.id()),
          CorrectionCheck.DELETE_WARNING);
    }
    String unchecked = check.unchecked();
    if (unchecked != null && loggedUnchecked.add(unchecked)) {
      log.warn("{} replays corrections unchecked. {}", config.name(), oneLine(unchecked));
    }
  }

  private ReprocessDecision logAndReturnWait(
      ConsumerRecord<byte[], byte[]> deadLetter, String reason) {
    if (log.isDebugEnabled()) {
      TopicPartition partition = new TopicPartition(deadLetter.topic(), deadLetter.partition());
      Wait wait = new Wait(deadLetter.offset(), reason);
      if (!wait.equals(loggedWaits.put(partition, wait))) {
        log.debug(
            "{} waits at the dead letter stored at {}@{}: {}",
            config.name(),
            partition,
            wait.dlqOffset(),
            wait.reason());
      }
    }
    return ReprocessDecision.WAIT;
  }

  private ReprocessDecision logAndPassOver(
      StoredRecord stored, ReprocessDecision decision, String reason) {
    log.debug(
        "{} passes over {}, stored at {}: {}",
        config.name(),
        Quoting.forLog(stored.id()),
        stored.location(),
        Quoting.forLog(reason));
    return decision;
  }

  private ReprocessDecision refuse(StoredRecord stored, String reason) {
    return refuse(stored, reason, reason);
  }

  private ReprocessDecision refuse(StoredRecord stored, String logReason, String eventReason) {
    log.warn(
        "{} leaves {} in the DLQ. {}",
        config.name(),
        Quoting.forLog(stored.id()),
        Quoting.forLog(logReason));
    return new ReprocessDecision(
        ReprocessDecision.Kind.REFUSED, destination.buildRefusalEvent(stored, eventReason));
  }

  /**
   * The error's message may quote the record, so it goes only to the log and not into the event.
   */
  private ReprocessDecision refuseFailedCorrection(StoredRecord stored, RuntimeException error) {
    String reason = "The correction failed with " + error.getClass().getSimpleName();
    return refuse(
        stored,
        reason + oneLine(": " + error.getMessage()),
        reason + ": the worker's log says why");
  }

  /**
   * A sentence, with a leading space, about the dead letters for which the condition could not be
   * evaluated; empty if there were none.
   */
  String describeFilterErrors() {
    String errors = evaluator.describeErrors();
    return errors == null ? "" : " " + oneLine(errors);
  }

  private static String oneLine(String text) {
    return Quoting.oneLine(text, 1000);
  }

  @Override
  public void close() {
    codecs.close();
  }
}
