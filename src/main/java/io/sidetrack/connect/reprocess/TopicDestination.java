package io.sidetrack.connect.reprocess;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.sidetrack.connect.letter.HeaderNames;
import io.sidetrack.connect.letter.RecordBytes;
import io.sidetrack.connect.store.kafka.OrderedProducer;
import io.sidetrack.connect.triage.codec.RecordCodecs;
import io.sidetrack.connect.triage.query.StoredRecord;
import io.sidetrack.connect.triage.replay.ReplayDecision;
import io.sidetrack.connect.triage.replay.ReplayDecision.LeftOut;
import io.sidetrack.connect.triage.replay.ReplayDecision.Reason;
import io.sidetrack.connect.util.KafkaHeaders;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.header.Header;
import org.jspecify.annotations.Nullable;

/**
 * Writes replays to a plain topic. No case tracks such a replay, so the number of replays is kept
 * in a header of the record. If the record is dead-lettered again, that header returns to the DLQ
 * with it.
 */
final class TopicDestination implements ReplayDestination {
  private final String dlq;
  private final String topic;
  private final boolean once;

  TopicDestination(ReprocessorConfig config) {
    dlq = requireNonNull(config.optionalString(ReprocessorConfig.TOPIC));
    topic = requireNonNull(config.optionalString(ReprocessorConfig.TO_TOPIC));
    once = config.runsOnce();
  }

  @Override
  public List<String> refreshAndListDlqs() {
    return List.of(dlq);
  }

  @Override
  public Map<String, String> converterSettings() {
    return Map.of();
  }

  @Override
  public boolean mustWaitForJournal(StoredRecord stored, long written) {
    return false;
  }

  @Override
  public StoredRecord findIfStillToReplay(StoredRecord stored) {
    return stored;
  }

  /**
   * In continuous mode, refuses a dead letter that has no count of replays but may have come from
   * the topic that replays are written to. If the tool that writes the DLQ drops headers, a replay
   * that fails again loses its count. It would then look new each time, and be replayed for ever.
   */
  @Override
  public @Nullable LeftOut reasonToLeaveOut(StoredRecord stored) {
    boolean mayBeEarlierReplay =
        !stored.parsed().originKnown() || stored.id().topic().equals(topic);
    return !once && stored.replayCount() == 0 && mayBeEarlierReplay
        ? new LeftOut(
            Reason.MAY_LOOP,
            "It may have come from %s and lost its count of replays, so it could loop: replay it with %s=once"
                .formatted(topic, ReprocessorConfig.MODE))
        : null;
  }

  @Override
  public OrderedProducer.TopicRecord buildReplayRecord(
      StoredRecord stored, ReplayDecision.Replay replay, RecordCodecs codecs) {
    RecordBytes bytes = replay.bytes();
    List<Header> headers = new ArrayList<>(bytes.headers());
    headers.removeIf(header -> header.key().equals(HeaderNames.REPLAYS));
    String count = Long.toString(stored.replayCount() + 1);
    headers.add(KafkaHeaders.header(HeaderNames.REPLAYS, count.getBytes(UTF_8)));
    return new OrderedProducer.TopicRecord(
        topic, null, new RecordBytes(bytes.key(), bytes.value(), headers));
  }

  @Override
  public OrderedProducer.@Nullable TopicRecord buildRefusalEvent(StoredRecord stored, String why) {
    return null;
  }

  @Override
  public void close() {}
}
