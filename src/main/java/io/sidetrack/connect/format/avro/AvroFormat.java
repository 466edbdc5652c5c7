package io.sidetrack.connect.format.avro;

import io.apicurio.registry.serde.avro.NonRecordContainer;
import io.apicurio.registry.utils.converter.avro.AvroData;
import io.sidetrack.connect.format.DecodedData;
import io.sidetrack.connect.format.DecodingLimits;
import io.sidetrack.connect.format.MisfitException;
import io.sidetrack.connect.format.PayloadFormat;
import io.sidetrack.connect.format.ReadMode;
import io.sidetrack.connect.format.SchemaId;
import io.sidetrack.connect.format.config.FallbackConverterConfig;
import io.sidetrack.connect.format.schema.SchemaCoercer;
import io.sidetrack.connect.util.ByteBuffers;
import java.nio.ByteBuffer;
import java.util.Objects;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.connect.data.SchemaAndValue;

/**
 * The {@code avro} format: Avro as Confluent's serializer writes it, with the schema id in the
 * first bytes or in a header.
 */
public final class AvroFormat implements PayloadFormat {
  private final AvroSchemaCache schemaCache;
  private final boolean isKey;
  private final DecodingLimits limits;
  private final SchemaCoercer.Options strict;
  private final boolean allowTrailing;
  private final boolean autoRegister;
  private final boolean useLatest;
  private final boolean readAsLatest;
  private final AvroData avroData = new AvroData(1000);

  public AvroFormat(
      FallbackConverterConfig settings, AvroSchemaCache schemaCache, boolean isKey, ReadMode mode) {
    this.schemaCache = schemaCache;
    this.isKey = isKey;
    limits = settings.limits();
    strict = SchemaCoercer.Options.strict(limits);
    allowTrailing = settings.getBoolean(FallbackConverterConfig.AVRO_ALLOW_TRAILING_BYTES);
    autoRegister = settings.getBoolean(FallbackConverterConfig.AUTO_REGISTER);
    useLatest = settings.getBoolean(FallbackConverterConfig.USE_LATEST);
    readAsLatest = useLatest && mode == ReadMode.AS_CONFIGURED;
  }

  @Override
  public boolean needsSchemaId() {
    return true;
  }

  @Override
  public ReadResult read(String topic, Headers headers, byte[] bytes) {
    byte[] header = SchemaId.headerValue(headers, isKey);
    SchemaId id = SchemaId.parse(header == null ? bytes : header);
    if (id == null) {
      return new Refusal(
          "malformed",
          header == null
              ? "the schema id is cut short"
              : "the header " + SchemaId.headerName(isKey) + " holds no schema id");
    }
    AvroSchemaCache.Lookup lookup = schemaCache.lookUpById(id, topic);
    if (lookup instanceof AvroSchemaCache.Refused refused) {
      return refused.refusal();
    }
    MappedAvroSchema schema = ((AvroSchemaCache.Found) lookup).schema();
    try {
      return new DecodedData(
          readDatum(topic, schema, bytes, header == null ? id.encodedSize() : 0),
          "avro",
          id,
          false);
    } catch (MisfitException e) {
      return new Refusal(e.code(), "under schema " + id + ", " + e.getMessage());
    }
  }

  private SchemaAndValue readDatum(
      String topic, MappedAvroSchema writer, byte[] bytes, int offset) {
    SchemaAndValue written = writer.read(bytes, offset, limits, allowTrailing);
    MappedAvroSchema reader =
        readAsLatest ? schemaCache.latestSchema(schemaCache.subjectOf(topic)).schema() : writer;
    return (reader == writer || writer.isTopLevelBytes() || reader.isTopLevelBytes())
        ? written
        : reader.readEvolved(writer, bytes, offset, limits);
  }

  @Override
  public byte[] write(String topic, Headers headers, SchemaAndValue data) {
    // Remove any schema id header that the record arrived with. This method writes the id at the
    // start of the payload, but a deserializer looks in the header first and would use the old id.
    headers.remove(SchemaId.headerName(isKey));
    String subject = schemaCache.subjectOf(topic);
    if (useLatest) {
      AvroSchemaCache.LatestSchema latest = schemaCache.latestSchema(subject);
      return latest.id().prependTo(latest.schema().write(data.value(), strict));
    }
    org.apache.avro.Schema schema = avroData.fromConnectSchema(data.schema());
    Object generic = avroData.fromConnectData(data.schema(), data.value());
    if (generic instanceof NonRecordContainer<?> container) {
      generic = container.getValue();
    }
    byte[] datum =
        (generic instanceof ByteBuffer raw && schema.getType() == org.apache.avro.Schema.Type.BYTES)
            ? ByteBuffers.toArray(raw)
            : MappedAvroSchema.encodeGeneric(schema, generic);
    return schemaCache.registerOrLookUpId(subject, schema, autoRegister).prependTo(datum);
  }

  @Override
  public byte[] writeLikeOriginal(
      String topic, Headers headers, DecodedData original, SchemaAndValue data) {
    SchemaId id = Objects.requireNonNull(original.schemaId());
    if (!(schemaCache.lookUpById(id, topic) instanceof AvroSchemaCache.Found found)) {
      throw MisfitException.mismatch("the registry no longer has schema " + id);
    }
    byte[] datum = found.schema().write(data.value(), strict);
    return SchemaId.headerValue(headers, isKey) == null ? id.prependTo(datum) : datum;
  }
}
