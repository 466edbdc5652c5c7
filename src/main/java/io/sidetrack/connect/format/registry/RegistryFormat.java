package io.sidetrack.connect.format.registry;

import io.sidetrack.connect.format.DecodedData;
import io.sidetrack.connect.format.MisfitException;
import io.sidetrack.connect.format.PayloadFormat;
import io.sidetrack.connect.format.SchemaId;
import java.util.Objects;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.connect.data.SchemaAndValue;

/**
 * A format in Confluent's framing, which has a schema id in the first bytes or in a header. This
 * class handles the framing and finds the schema, and a subclass handles the data.
 *
 * @param <S> what the {@link SchemaCache}'s parser for this format's type returns
 */
public abstract class RegistryFormat<S> implements PayloadFormat {
  protected final SchemaCache schemaCache;
  protected final boolean isKey;
  private final SchemaType type;
  private final Class<S> schemaClass;

  protected RegistryFormat(
      SchemaCache schemaCache, boolean isKey, SchemaType type, Class<S> schemaClass) {
    this.schemaCache = schemaCache;
    this.isKey = isKey;
    this.type = type;
    this.schemaClass = schemaClass;
  }

  /** Decodes the data that starts at {@code offset}, or throws a {@link MisfitException}. */
  protected abstract SchemaAndValue readDatum(String topic, S schema, byte[] bytes, int offset);

  /** Encodes a corrected value with no schema id, or throws a {@link MisfitException}. */
  protected abstract byte[] writeDatum(S schema, SchemaAndValue data);

  @Override
  public final boolean needsSchemaId() {
    return true;
  }

  @Override
  public final ReadResult read(String topic, Headers headers, byte[] bytes) {
    byte[] header = SchemaId.headerValue(headers, isKey);
    SchemaId id = SchemaId.parse(header == null ? bytes : header);
    if (id == null) {
      return new Refusal(
          "malformed",
          header == null
              ? "the schema id is cut short"
              : "the header " + SchemaId.headerName(isKey) + " holds no schema id");
    }
    SchemaCache.Lookup lookup = schemaCache.lookUpById(id, topic, type);
    if (lookup instanceof SchemaCache.Refused refused) {
      return refused.refusal();
    }
    S schema = schemaClass.cast(((SchemaCache.Found) lookup).schema());
    try {
      int offset = header == null ? id.encodedSize() : 0;
      return new DecodedData(readDatum(topic, schema, bytes, offset), type.format, id, false);
    } catch (MisfitException e) {
      return new Refusal(e.code(), "under schema " + id + ", " + e.getMessage());
    }
  }

  @Override
  public final byte[] writeLikeOriginal(
      String topic, Headers headers, DecodedData original, SchemaAndValue data) {
    SchemaId id = Objects.requireNonNull(original.schemaId());
    if (!(schemaCache.lookUpById(id, topic, type) instanceof SchemaCache.Found found)) {
      throw MisfitException.mismatch("the registry no longer has schema " + id);
    }
    byte[] datum = writeDatum(schemaClass.cast(found.schema()), data);
    return SchemaId.headerValue(headers, isKey) == null ? id.prependTo(datum) : datum;
  }
}
