package io.sidetrack.connect.format;

import io.apicurio.registry.serde.avro.NonRecordContainer;
import io.apicurio.registry.utils.converter.avro.AvroData;
import io.sidetrack.connect.util.ByteBuffers;
import java.nio.ByteBuffer;
import java.util.Objects;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.connect.data.SchemaAndValue;

/** Avro in the Confluent wire format, with the schema id in front or in a header. */
final class AvroFormat implements Format {
  private final Registry registry;
  private final boolean isKey;
  private final Limits limits;
  private final Shaper.Options strict;
  private final boolean allowTrailing;
  private final boolean autoRegister;
  private final boolean useLatest;
  private final boolean readAsLatest;
  private final AvroData mapping = new AvroData(1000);

  /** With {@code asWritten}, a record is always read under its own schema. */
  AvroFormat(FormatSettings settings, Registry registry, boolean isKey, boolean asWritten) {
    this.registry = registry;
    this.isKey = isKey;
    limits = settings.limits();
    strict = new Shaper.Options(limits, false, false, false);
    allowTrailing = settings.getBoolean(FormatSettings.TRAILING);
    autoRegister = settings.getBoolean(FormatSettings.AUTO_REGISTER);
    useLatest = settings.getBoolean(FormatSettings.USE_LATEST);
    readAsLatest = useLatest && !asWritten;
  }

  @Override
  public boolean needsId() {
    return true;
  }

  @Override
  public Outcome read(String topic, Headers headers, byte[] bytes) {
    byte[] header = SchemaId.header(headers, isKey);
    SchemaId id = SchemaId.parse(header == null ? bytes : header);
    if (id == null) {
      return new Refusal(
          "malformed",
          header == null
              ? "the schema id is cut short"
              : "the header " + SchemaId.headerName(isKey) + " holds no schema id");
    }
    Registry.Lookup lookup = registry.byId(id, topic);
    AvroSchema schema = lookup.schema();
    if (schema == null) {
      return Objects.requireNonNull(lookup.refusal());
    }
    try {
      return new Decoded(
          read(topic, schema, bytes, header == null ? id.size() : 0), "avro", id, false);
    } catch (MisfitException e) {
      return new Refusal(e.code(), "under schema " + id + ", " + e.getMessage());
    }
  }

  private SchemaAndValue read(String topic, AvroSchema writer, byte[] bytes, int offset) {
    SchemaAndValue written = writer.read(bytes, offset, limits, allowTrailing);
    AvroSchema reader = readAsLatest ? registry.latest(registry.subjectOf(topic)).schema() : writer;
    return (reader == writer || writer.isBareBytes() || reader.isBareBytes())
        ? written
        : reader.resolve(writer, bytes, offset, limits);
  }

  @Override
  public byte[] write(String topic, Headers headers, SchemaAndValue data) {
    // A header left from an earlier life of the record would win over the id in front.
    headers.remove(SchemaId.headerName(isKey));
    String subject = registry.subjectOf(topic);
    if (useLatest) {
      Registry.Latest latest = registry.latest(subject);
      return latest.id().prefix(latest.schema().write(data.value(), strict));
    }
    org.apache.avro.Schema schema = mapping.fromConnectSchema(data.schema());
    Object generic = mapping.fromConnectData(data.schema(), data.value());
    if (generic instanceof NonRecordContainer<?> container) {
      generic = container.getValue();
    }
    byte[] datum =
        (generic instanceof ByteBuffer raw && schema.getType() == org.apache.avro.Schema.Type.BYTES)
            ? ByteBuffers.toArray(raw)
            : AvroSchema.encode(schema, generic);
    return registry.idForWriting(subject, schema, autoRegister).prefix(datum);
  }

  @Override
  public byte[] rewrite(String topic, Headers headers, Decoded original, SchemaAndValue data) {
    SchemaId id = Objects.requireNonNull(original.schemaId());
    AvroSchema schema = registry.byId(id, topic).schema();
    if (schema == null) {
      throw MisfitException.mismatch("the registry no longer has schema " + id);
    }
    byte[] datum = schema.write(data.value(), strict);
    return SchemaId.header(headers, isKey) == null ? id.prefix(datum) : datum;
  }
}
