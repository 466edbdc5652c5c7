package io.sidetrack.connect.reprocess;

import io.sidetrack.connect.delegate.Plugins;
import io.sidetrack.connect.delegate.TransformChain;
import io.sidetrack.connect.letter.Wire;
import io.sidetrack.connect.transforms.Repairs;
import io.sidetrack.connect.triage.Codecs;
import io.sidetrack.connect.triage.Item;
import java.util.Optional;
import org.apache.kafka.connect.sink.SinkRecord;
import org.jspecify.annotations.Nullable;

/** The repair rules, then the transforms, then the change to Avro. */
final class Correction implements AutoCloseable {
  private final Repairs repairs;
  private final @Nullable String avroSubject;
  private final TransformChain<SinkRecord> transforms;

  Correction(ReprocessorConfig config) {
    repairs = config.repairs();
    avroSubject = config.optionalString(ReprocessorConfig.AVRO_SUBJECT);
    transforms =
        new TransformChain<>(
            config.originalsStrings(), ReprocessorConfig.PREFIX, Plugins.INSTALLED);
  }

  /** The bytes to replay; nothing if a transform dropped the record. */
  Optional<Wire> apply(Item stored, Codecs codecs) {
    if (repairs.equals(Repairs.NONE) && transforms.isEmpty() && avroSubject == null) {
      return Optional.of(stored.record().bytes());
    }
    return codecs.correct(
        stored.record(),
        decoded -> transforms.apply(repairs.apply(stored.forCorrection(decoded))),
        avroSubject);
  }

  @Override
  public void close() {
    transforms.close();
  }
}
