package io.sidetrack.connect.reprocess;

import static io.sidetrack.connect.reprocess.ReprocessorConfig.ALLOW_STALE;
import static io.sidetrack.connect.reprocess.ReprocessorConfig.CONNECTOR;
import static io.sidetrack.connect.reprocess.ReprocessorConfig.MAX_REPLAYS;
import static io.sidetrack.connect.reprocess.ReprocessorConfig.ORIGIN_CONNECTOR;
import static io.sidetrack.connect.reprocess.ReprocessorConfig.ORIGIN_TOPIC;
import static io.sidetrack.connect.reprocess.ReprocessorConfig.SCAN_SOURCE;
import static io.sidetrack.connect.reprocess.ReprocessorConfig.WHERE;

import io.sidetrack.connect.letter.RecordBytes;
import io.sidetrack.connect.letter.foreign.DlqHeaderFormat;
import io.sidetrack.connect.store.tools.ClusterClient;
import io.sidetrack.connect.text.Quoting;
import io.sidetrack.connect.triage.codec.RecordCodecs;
import io.sidetrack.connect.triage.query.CaseSummary;
import io.sidetrack.connect.triage.query.FilterEvaluator;
import io.sidetrack.connect.triage.query.StoredRecord;
import java.util.Collection;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.connect.errors.RetriableException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Decides on one letter at a time. An outage is thrown, and the letter is examined again. */
final class ReprocessDecider implements AutoCloseable {
  static final String NO_TOPIC = "The letter does not name its topic: set " + ORIGIN_TOPIC;

  private static final Logger log = LoggerFactory.getLogger(ReprocessDecider.class);

  private final ReprocessorConfig config;
  private final ReplayDestination destination;
  private final ConfiguredCorrection correction;
  private final RecordCodecs codecs;
  private final FilterEvaluator evaluator;
  private final SourceScanCache sourceScans;
  private final long delayMs;
  private final @Nullable String originConnector;

  ReprocessDecider(
      ReprocessorConfig config,
      ClusterClient cluster,
      ReplayDestination destination,
      ConfiguredCorrection correction) {
    this.config = config;
    this.destination = destination;
    this.correction = correction;
    codecs = new RecordCodecs(config.overrideConverters(destination.converters()), Map.of());
    evaluator = new FilterEvaluator(config.filter(), codecs);
    // This is no validation error, because a reprocessor that runs with it must start again.
    for (String mistake : evaluator.filter().unknownErrorFields()) {
      log.warn("{}: {} cannot work as written. At {}", config.name(), WHERE, mistake);
    }
    sourceScans = new SourceScanCache(cluster, this::parse);
    delayMs = config.delay().toMillis();
    originConnector =
        config.optionalString(
            config.optionalString(ORIGIN_CONNECTOR) == null ? CONNECTOR : ORIGIN_CONNECTOR);
  }

  /** Decides on the first of a partition's next letters. */
  ReprocessDecision decide(Collection<ConsumerRecord<byte[], byte[]>> ahead) {
    ConsumerRecord<byte[], byte[]> first = ahead.iterator().next();
    if (!config.runsOnce() && first.timestamp() > System.currentTimeMillis() - delayMs) {
      return ReprocessDecision.WAIT;
    }
    StoredRecord found = parse(first);
    if (found.copyStatus() == StoredRecord.CopyStatus.GONE) {
      return refuse(found, "The letter's headers are damaged", "");
    }
    if (belongsToAnotherConnector(found)) {
      return ReprocessDecision.NOT_SELECTED;
    }
    if (destination.mustWaitForJournal(found, first.timestamp())) {
      return ReprocessDecision.WAIT;
    }
    StoredRecord stored = destination.attachCaseIfUnresolved(found);
    if (stored == null) {
      return ReprocessDecision.DEALT_WITH;
    }
    if (!evaluator.test(stored)) {
      return ReprocessDecision.NOT_SELECTED;
    }
    String objection = objection(stored, ahead);
    return objection == null ? correct(stored) : refuse(stored, objection, "");
  }

  private StoredRecord parse(ConsumerRecord<byte[], byte[]> letter) {
    return StoredRecord.of(letter, config.optionalString(ORIGIN_TOPIC));
  }

  /** Connectors may share a DLQ, and a replay must reach only the sink that failed. */
  private boolean belongsToAnotherConnector(StoredRecord stored) {
    DlqHeaderFormat headerFormat = stored.parsed().headerFormat();
    String named = stored.failedRecord().connector();
    return (headerFormat == DlqHeaderFormat.SIDETRACK || headerFormat == DlqHeaderFormat.CONNECT)
        && originConnector != null
        && !named.isEmpty()
        && !named.equals(originConnector);
  }

  private @Nullable String objection(
      StoredRecord stored, Collection<ConsumerRecord<byte[], byte[]>> ahead) {
    int cap = config.getInt(MAX_REPLAYS);
    if (TopicDestination.replaysOf(stored) >= cap) {
      return "It has been replayed as often as %s=%d allows".formatted(MAX_REPLAYS, cap);
    }
    CaseSummary open = stored.openCase();
    if (open != null && open.entry().overtaken() && !config.getBoolean(ALLOW_STALE)) {
      return "A later record of its key may have reached the sink: a replay needs " + ALLOW_STALE;
    }
    String objection = destination.objection(stored);
    if (objection == null && open == null && config.getBoolean(SCAN_SOURCE)) {
      return stored.parsed().topicKnown() ? sourceScans.objection(stored, ahead) : NO_TOPIC;
    }
    return objection;
  }

  private ReprocessDecision correct(StoredRecord stored) {
    Optional<RecordBytes> bytes;
    try {
      bytes = correction.apply(stored, codecs);
    } catch (RetriableException outage) {
      throw outage;
    } catch (RuntimeException e) {
      return refuse(
          stored,
          "The correction failed with " + e.getClass().getSimpleName(),
          ": " + e.getMessage());
    }
    return bytes
        .map(
            recordBytes ->
                new ReprocessDecision(
                    ReprocessDecision.Kind.REPLAYED, destination.replayRecord(stored, recordBytes)))
        .orElse(ReprocessDecision.NOT_SELECTED);
  }

  /** Only the log gets the detail, since it may quote the record and an event must not. */
  private ReprocessDecision refuse(StoredRecord stored, String why, String detail) {
    log.warn("{} leaves {} in the DLQ. {}{}", config.name(), stored.id(), why, oneLine(detail));
    String hint = detail.isEmpty() ? "" : ": the worker's log says why";
    return new ReprocessDecision(
        ReprocessDecision.Kind.REFUSED, destination.refusalEvent(stored, why + hint));
  }

  /** A sentence on the letters that the condition had no answer for, or nothing. */
  String describeFilterErrors() {
    String doubt = evaluator.describeErrors();
    return doubt == null ? "" : " " + oneLine(doubt);
  }

  private static String oneLine(String text) {
    return Quoting.oneLine(text, 1000);
  }

  @Override
  public void close() {
    codecs.close();
  }
}
