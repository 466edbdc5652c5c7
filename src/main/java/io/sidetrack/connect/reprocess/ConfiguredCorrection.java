package io.sidetrack.connect.reprocess;

import io.sidetrack.connect.delegate.PluginLoader;
import io.sidetrack.connect.delegate.TransformChain;
import io.sidetrack.connect.letter.RecordBytes;
import io.sidetrack.connect.transforms.RepairRules;
import io.sidetrack.connect.triage.codec.CorrectionCheck;
import io.sidetrack.connect.triage.codec.RecordCodecs;
import io.sidetrack.connect.triage.query.StoredRecord;
import io.sidetrack.connect.triage.replay.ReplayCorrection;
import java.util.Optional;
import org.apache.kafka.connect.sink.SinkRecord;
import org.jspecify.annotations.Nullable;

/**
 * The correction that a reprocessor's config describes. It applies the repair rules, then the
 * transforms, and then the conversion to Avro.
 */
final class ConfiguredCorrection implements AutoCloseable {
  private final RepairRules repairs;
  private final @Nullable String avroSubject;
  private final TransformChain<SinkRecord> transforms;

  ConfiguredCorrection(ReprocessorConfig config) {
    repairs = config.parseRepairRules();
    avroSubject = config.optionalString(ReprocessorConfig.AVRO_SUBJECT);
    transforms =
        new TransformChain<>(
            config.originalsStrings(), ReprocessorConfig.PREFIX, PluginLoader.INSTALLED);
  }

  /** This correction, as it runs with one connector's codecs. */
  ReplayCorrection using(RecordCodecs codecs) {
    return new ReplayCorrection() {
      @Override
      public Optional<RecordBytes> apply(StoredRecord stored) {
        return correct(stored, codecs);
      }

      @Override
      public CorrectionCheck check(StoredRecord stored, RecordBytes corrected) {
        return codecs.check(stored.record(), corrected);
      }
    };
  }

  private Optional<RecordBytes> correct(StoredRecord stored, RecordCodecs codecs) {
    if (repairs.isEmpty() && transforms.isEmpty() && avroSubject == null) {
      return Optional.of(stored.record().bytes());
    }
    return codecs.correct(
        stored.record(),
        decoded -> transforms.apply(repairs.apply(stored.withoutPositionIfUnknown(decoded))),
        avroSubject);
  }

  @Override
  public void close() {
    transforms.close();
  }
}
