package io.sidetrack.connect.delegate;

import static java.util.Objects.requireNonNullElse;

import io.sidetrack.connect.delivery.port.RecordConversion;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.RecordBytes;
import io.sidetrack.connect.letter.record.RawRecord;
import io.sidetrack.connect.profile.DebeziumChangeEvents;
import io.sidetrack.connect.util.KafkaHeaders;
import io.sidetrack.connect.verdict.ClassifiedError;
import io.sidetrack.connect.verdict.ErrorContext;
import io.sidetrack.connect.verdict.Stage;
import io.sidetrack.connect.verdict.classifier.ErrorClassifier;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.apache.kafka.connect.sink.SinkRecord;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs the sink's converters and transforms, to turn a raw record into the {@link SinkRecord} that
 * the sink would have got from the worker.
 *
 * <p>A record is always converted under its original topic, partition and offset, even when it was
 * read from a retry topic. An exception from a converter or transform is classified and returned as
 * a result, unless it means that the JVM is failing.
 */
final class RecordConversionChain implements RecordConversion<SinkRecord>, AutoCloseable {
  private static final Logger log = LoggerFactory.getLogger(RecordConversionChain.class);

  private final DelegateConverters converters;
  private final TransformChain<SinkRecord> transforms;
  private final ErrorClassifier classifier;
  private final InPlaceCondition inPlace;
  private final SeenSchemaIds schemaIds = new SeenSchemaIds();

  RecordConversionChain(
      DelegateConfig config, ErrorClassifier classifier, InPlaceCondition inPlace) {
    this.classifier = classifier;
    this.inPlace = inPlace;
    PluginLoader pluginLoader = config.pluginLoader();
    converters = new DelegateConverters(config.delegateKeys(), pluginLoader);
    try {
      transforms =
          new TransformChain<>(config.wrapperConfig(), DelegateConfig.PREFIX, pluginLoader);
    } catch (RuntimeException e) {
      converters.close();
      throw e;
    }
  }

  @Override
  public Prepared<SinkRecord> convertAndTransform(RawRecord raw) {
    Prepared<SinkRecord> converted = convert(raw);
    if (converted instanceof Ready<SinkRecord> ready) {
      boolean newSchema = schemaIds.add(raw.bytes().value());
      if (newSchema || !transforms.isEmpty()) {
        return applyTransforms((DelegateRecord) ready.record(), ready.inPlace(), newSchema);
      }
    }
    return converted;
  }

  /**
   * Whether the record must keep its place in its partition. This runs no transform, and runs the
   * converters only if the raw bytes leave the answer open.
   */
  @Override
  public Placement placementOf(RawRecord raw) {
    if (!inPlace.mayMatch(raw.bytes())) {
      return Placement.BY_KEY;
    }
    if (convert(raw) instanceof Ready<SinkRecord> ready) {
      return ready.inPlace() ? Placement.IN_PLACE : Placement.BY_KEY;
    }
    return Placement.UNKNOWN;
  }

  @Override
  public String sinkTopicOf(SinkRecord record) {
    return requireNonNullElse(record.topic(), "");
  }

  @Override
  public Operation operationOf(SinkRecord record) {
    if (record.value() == null) {
      return Operation.TOMBSTONE;
    }
    return DebeziumChangeEvents.isDelete(record) ? Operation.DELETE : Operation.WRITE;
  }

  private Prepared<SinkRecord> convert(RawRecord raw) {
    RecordAddress origin = raw.origin();
    String topic = origin.topic();
    RecordBytes recordBytes = raw.bytes();
    Stage stage = Stage.KEY_CONVERTER;
    SinkRecord record;
    try {
      // The converters get a copy of the headers, because some remove the headers that they read.
      Headers headers = KafkaHeaders.empty();
      for (int i = 0; i < recordBytes.headers().size(); i++) {
        headers.add(recordBytes.headers().get(i));
      }
      SchemaAndValue key =
          DelegateConverters.toConnectData(converters.key, topic, headers, recordBytes.key());
      stage = Stage.VALUE_CONVERTER;
      SchemaAndValue value =
          DelegateConverters.toConnectData(converters.value, topic, headers, recordBytes.value());
      stage = Stage.HEADER_CONVERTER;
      record =
          new DelegateRecord(
              new DelegateRecord.Source(raw),
              topic,
              origin.partition(),
              key.schema(),
              key.value(),
              value.schema(),
              value.value(),
              raw.timestamp() < 0 ? null : raw.timestamp(),
              recordBytes.headers().isEmpty() ? null : converters.toConnectHeaders(topic, headers));
    } catch (Throwable e) {
      return new Refused<>(classifyError(e, stage, converterAt(stage), origin, List.of()), false);
    }
    return new Ready<>(record, inPlace.mayMatch(recordBytes) && inPlace.matches(record), false);
  }

  private Object converterAt(Stage stage) {
    return switch (stage) {
      case KEY_CONVERTER -> converters.key;
      case VALUE_CONVERTER -> converters.value;
      default -> converters.header;
    };
  }

  private Prepared<SinkRecord> applyTransforms(
      DelegateRecord converted, boolean keepsPlace, boolean newSchema) {
    RecordAddress origin = converted.source.raw.origin();
    SinkRecord record = converted;
    for (TransformChain.Step<SinkRecord> step : transforms.steps()) {
      SinkRecord next;
      try {
        next = step.appliesTo(record) ? step.apply(record) : record;
      } catch (Throwable e) {
        return new Refused<>(
            classifyError(e, Stage.TRANSFORMATION, step.transform(), origin, List.of(record)),
            keepsPlace);
      }
      if (next == null) {
        log.debug(
            "The transform {} returned null for {}", step.transform().getClass().getName(), origin);
        return new Filtered<>();
      }
      record = DelegateRecord.adopt(next, converted.source);
    }
    return new Ready<>(record, keepsPlace, newSchema);
  }

  private ClassifiedError classifyError(
      Throwable error,
      Stage stage,
      Object component,
      RecordAddress origin,
      List<SinkRecord> input) {
    PluginLoader.rethrowIfFatal(error);
    String componentClass = component.getClass().getName();
    ClassifiedError classified =
        classifier.classify(
            error, new ErrorContext(stage, componentClass, origin.topic(), input, origin));
    log.debug(
        "{} refused {} at the stage {} with {}, and the verdict is {}",
        componentClass,
        origin,
        stage,
        error.getClass().getName(),
        classified.verdict());
    return classified;
  }

  Map<String, Long> formatsRead() {
    return converters.formatsRead();
  }

  @Override
  public void close() {
    transforms.close();
    converters.close();
  }
}
