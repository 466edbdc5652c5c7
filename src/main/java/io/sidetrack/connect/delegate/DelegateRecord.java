package io.sidetrack.connect.delegate;

import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.record.RawRecord;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.header.Header;
import org.apache.kafka.connect.sink.SinkRecord;
import org.jspecify.annotations.Nullable;

/**
 * A record as the transforms and the sink get it, which leads back to its raw bytes. Delivery
 * forgets a record once it is confirmed. If the sink reports the record later still, the report
 * itself brings the bytes for the dead letter, and they stay in memory only while the sink keeps
 * the record. The worker passes a subclass to sinks for the same reason.
 */
final class DelegateRecord extends SinkRecord {
  /** What a record shares with every copy that {@link #newRecord} makes of it. */
  static final class Source {
    final RawRecord raw;

    /** The topic, partition and offset that the sink gets as the record's original ones. */
    final RecordAddress sinkAddress;

    /** Whether the sink has confirmed the record. Only delivery's thread uses this. */
    boolean confirmed;

    Source(RawRecord raw) {
      this(raw, raw.origin());
    }

    private Source(RawRecord raw, RecordAddress sinkAddress) {
      this.raw = raw;
      this.sinkAddress = sinkAddress;
    }
  }

  final Source source;

  DelegateRecord(
      Source source,
      String topic,
      int partition,
      @Nullable Schema keySchema,
      @Nullable Object key,
      @Nullable Schema valueSchema,
      @Nullable Object value,
      @Nullable Long timestamp,
      @Nullable Iterable<Header> headers) {
    super(
        topic,
        partition,
        keySchema,
        key,
        valueSchema,
        value,
        source.sinkAddress.offset(),
        timestamp,
        source.raw.timestampType(),
        headers,
        source.sinkAddress.topic(),
        source.sinkAddress.partition(),
        source.sinkAddress.offset());
    this.source = source;
  }

  /**
   * Returns a transform's result as a record of this source. A transform that builds its result
   * with a constructor, and not with {@code newRecord}, loses the original topic, partition and
   * offset, by which Sidetrack matches the sink's offsets and reports to the record.
   */
  static DelegateRecord adopt(SinkRecord transformed, Source source) {
    if (transformed instanceof DelegateRecord own && own.source == source) {
      return own;
    }
    RecordAddress origin = source.raw.origin();
    return new DelegateRecord(
        source,
        transformed.topic(),
        transformed.kafkaPartition() == null ? origin.partition() : transformed.kafkaPartition(),
        transformed.keySchema(),
        transformed.key(),
        transformed.valueSchema(),
        transformed.value(),
        transformed.timestamp(),
        transformed.headers());
  }

  /** Returns this record as a buffered sink must see it when it comes through the replay topic. */
  DelegateRecord withSinkAddress(RecordAddress address, int partition) {
    return new DelegateRecord(
        new Source(source.raw, address),
        topic(),
        partition,
        keySchema(),
        key(),
        valueSchema(),
        value(),
        timestamp(),
        headers());
  }

  @Override
  public SinkRecord newRecord(
      String topic,
      Integer partition,
      @Nullable Schema keySchema,
      @Nullable Object key,
      @Nullable Schema valueSchema,
      @Nullable Object value,
      @Nullable Long timestamp,
      @Nullable Iterable<Header> headers) {
    return new DelegateRecord(
        source, topic, partition, keySchema, key, valueSchema, value, timestamp, headers);
  }
}
