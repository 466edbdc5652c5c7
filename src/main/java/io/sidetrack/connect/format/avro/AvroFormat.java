package io.sidetrack.connect.format.avro;

import com.fasterxml.jackson.databind.JsonNode;
import io.apicurio.registry.serde.avro.NonRecordContainer;
import io.apicurio.registry.utils.converter.avro.AvroData;
import io.sidetrack.connect.format.BoundedCache;
import io.sidetrack.connect.format.DecodingLimits;
import io.sidetrack.connect.format.ReadMode;
import io.sidetrack.connect.format.SchemaId;
import io.sidetrack.connect.format.SchemaJson;
import io.sidetrack.connect.format.config.FallbackConverterConfig;
import io.sidetrack.connect.format.registry.RegistryFormat;
import io.sidetrack.connect.format.registry.SchemaCache;
import io.sidetrack.connect.format.registry.SchemaType;
import io.sidetrack.connect.format.schema.SchemaCoercer;
import io.sidetrack.connect.util.ByteBuffers;
import java.nio.ByteBuffer;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.apache.kafka.connect.errors.DataException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The {@code avro} format: Avro as Confluent's serializer writes it, with the schema id in the
 * first bytes or in a header.
 */
public final class AvroFormat extends RegistryFormat<MappedAvroSchema> {
  private static final Logger LOG = LoggerFactory.getLogger(AvroFormat.class);

  private record SubjectAndSchema(String subject, org.apache.avro.Schema schema) {}

  private final DecodingLimits limits;
  private final SchemaCoercer.Options strict;
  private final boolean allowTrailing;
  private final boolean autoRegister;
  private final boolean useLatest;
  private final boolean readAsLatest;
  private final AvroData avroData = new AvroData(1000);
  private final BoundedCache<SubjectAndSchema, SchemaId> idsForWriting = new BoundedCache<>(10_000);

  public AvroFormat(
      FallbackConverterConfig settings, SchemaCache schemaCache, boolean isKey, ReadMode mode) {
    super(schemaCache, isKey, SchemaType.AVRO, MappedAvroSchema.class);
    limits = settings.limits();
    strict = SchemaCoercer.Options.strict(limits);
    allowTrailing = settings.getBoolean(FallbackConverterConfig.AVRO_ALLOW_TRAILING_BYTES);
    autoRegister = settings.getBoolean(FallbackConverterConfig.AUTO_REGISTER);
    useLatest = settings.getBoolean(FallbackConverterConfig.USE_LATEST);
    readAsLatest = useLatest && mode == ReadMode.AS_CONFIGURED;
  }

  @Override
  protected SchemaAndValue readDatum(
      String topic, MappedAvroSchema writer, byte[] bytes, int offset) {
    SchemaAndValue written = writer.read(bytes, offset, limits, allowTrailing);
    if (!readAsLatest) {
      return written;
    }
    String subject = schemaCache.subjectOf(topic);
    MappedAvroSchema reader = requireAvro(schemaCache.latestSchema(subject), subject);
    return (reader == writer || writer.isTopLevelBytes() || reader.isTopLevelBytes())
        ? written
        : reader.readEvolved(writer, bytes, offset, limits);
  }

  /** Encodes under the subject's latest schema, with that schema's id in front. */
  public static byte[] writeAsLatest(
      SchemaCache schemaCache, String subject, SchemaAndValue data, SchemaCoercer.Options options) {
    SchemaCache.LatestSchema latest = schemaCache.latestSchema(subject);
    return latest.id().prependTo(requireAvro(latest, subject).write(data.value(), options));
  }

  private static MappedAvroSchema requireAvro(SchemaCache.LatestSchema latest, String subject) {
    return latest.require(MappedAvroSchema.class, subject, SchemaType.AVRO);
  }

  @Override
  public byte[] write(String topic, Headers headers, SchemaAndValue data) {
    // Remove any schema id header that the record arrived with. This method writes the id at the
    // start of the payload, but a deserializer looks in the header first and would use the old id.
    headers.remove(SchemaId.headerName(isKey));
    String subject = schemaCache.subjectOf(topic);
    if (useLatest) {
      return writeAsLatest(schemaCache, subject, data, strict);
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
    return registerOrLookUpId(subject, schema).prependTo(datum);
  }

  private SchemaId registerOrLookUpId(String subject, org.apache.avro.Schema schema) {
    SubjectAndSchema key = new SubjectAndSchema(subject, schema);
    SchemaId id = idsForWriting.get(key);
    if (id == null) {
      JsonNode request = SchemaJson.newObject().put("schema", schema.toString());
      JsonNode response =
          autoRegister
              ? schemaCache.client().register(subject, request)
              : schemaCache.client().lookUpIdAndVersion(subject, request);
      if (response == null) {
        String reason =
            autoRegister
                ? "refuses the record's schema as incompatible or invalid"
                : "lacks the record's schema, and "
                    + FallbackConverterConfig.AUTO_REGISTER
                    + " is false";
        throw new DataException("Subject '" + subject + "' " + reason);
      }
      id = new SchemaId(response.path("id").asInt(), null);
      LOG.debug("Writing Avro for subject {} with schema id {}", subject, id);
      idsForWriting.put(key, id);
    }
    return id;
  }

  @Override
  protected byte[] writeDatum(MappedAvroSchema schema, SchemaAndValue data) {
    return schema.write(data.value(), strict);
  }
}
