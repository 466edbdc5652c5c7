package io.sidetrack.connect.delivery.buffered;

import io.sidetrack.connect.delivery.partition.PendingRecord;
import io.sidetrack.connect.delivery.port.BufferedSettings;
import io.sidetrack.connect.delivery.port.BufferedSinkAdapter;
import io.sidetrack.connect.delivery.port.DeliveryMetrics;
import io.sidetrack.connect.delivery.port.RecordConversion;
import io.sidetrack.connect.delivery.task.DeliveryContext;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.record.RawRecord;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Makes a batch of one partition's polled records, which it converts as it goes. It finishes the
 * records that the sink must not get: those that are set aside, dropped, or in the sink already.
 */
final class BufferedBatchBuilder<R> {
  private static final Logger log = LoggerFactory.getLogger(BufferedBatchBuilder.class);

  private final DeliveryContext context;
  private final BufferedSettings settings;
  private final BufferedSinkAdapter<R> sink;

  BufferedBatchBuilder(DeliveryContext context, BufferedSinkAdapter<R> sink) {
    this.context = context;
    this.settings = context.buffered();
    this.sink = sink;
  }

  /** Returns the next records, of one sink partition, from one offset up to but without another. */
  List<PendingRecord<R>> next(
      BufferedPartition<R> partition, long from, long limit, long deadline) {
    List<PendingRecord<R>> batch = new ArrayList<>();
    TopicPartition sinkPartition = null;
    int seen = 0;
    for (PendingRecord<R> pending : partition.state.backlog()) {
      if (pending.slot() < from) {
        continue;
      } else if (pending.slot() >= limit || (++seen % 16 == 0 && context.now() > deadline)) {
        break;
      }
      RecordAddress sinkAddress =
          pending.done() ? null : prepare(partition, pending, !batch.isEmpty());
      if (pending.done()) {
        continue;
      } else if (sinkAddress == null
          || (sinkPartition == null
              ? sink.isPausedBySink(sinkAddress.topicPartition())
              : !sinkPartition.equals(sinkAddress.topicPartition()))) {
        break;
      }
      sinkPartition = sinkAddress.topicPartition();
      batch.add(pending);
      // The batch ends at the suspect, so that no later record's failure can take its place.
      if (!settings.takesBatches()
          || partition.isSuspect(pending)
          || batch.size() >= context.config().maxBatchRecords()
          || (pending.slot() < partition.isolateBelow && pending.slot() >= partition.rereadBelow)) {
        break;
      }
    }
    return batch;
  }

  /**
   * Converts the record, and returns its sink address. It returns null if the record cannot be put:
   * it is then done, or must wait.
   */
  private @Nullable RecordAddress prepare(
      BufferedPartition<R> partition, PendingRecord<R> pending, boolean followsGoodRecord) {
    RawRecord record = pending.record();
    if (partition.replay != null) {
      record = partition.replay.admit(pending);
    } else if (partition.isSetAside(pending.slot())
        || partition.buffer.isBelowSinkPosition(pending.origin())) {
      log.debug("{} is passed over, because it is set aside or the sink has it", pending.origin());
      pending.markDone();
    }
    if (record != null && !pending.done() && pending.prepared() == null) {
      convert(partition, pending, record, followsGoodRecord);
    }
    R prepared = pending.prepared();
    if (record == null || prepared == null || pending.done()) {
      return null;
    }
    RecordAddress sinkAddress =
        partition.replay == null ? pending.origin() : sink.sinkAddressOf(prepared);
    if (sink.ignores(prepared)
        || (partition.replay != null && partition.buffer.isBelowSinkPosition(sinkAddress))) {
      pending.markDone();
      return null;
    }
    return sinkAddress;
  }

  private void convert(
      BufferedPartition<R> partition,
      PendingRecord<R> pending,
      RawRecord record,
      boolean followsGoodRecord) {
    RecordConversion.Prepared<R> prepared = sink.convertAndTransform(record);
    if (prepared instanceof RecordConversion.Ready<R> ready) {
      pending.markPrepared(
          partition.replay == null
              ? ready
              : new RecordConversion.Ready<>(
                  sink.withReplayAddress(
                      ready.record(), pending.origin(), partition.state.ownership().topicId()),
                  false,
                  false));
    } else if (prepared instanceof RecordConversion.Refused<R> refused) {
      if (followsGoodRecord) {
        partition.topic.onRecordPassed();
      }
      partition.topic.onFailedAlone(partition, pending, refused.classifiedError(), true);
    } else {
      log.debug("A transform dropped {}", record.origin());
      pending.markDone();
      context.metrics().add(DeliveryMetrics.Counter.FILTERED, 1);
    }
  }
}
