package io.sidetrack.connect.format.jsonschema;

import io.sidetrack.connect.format.DecodingLimits;
import io.sidetrack.connect.format.MisfitException;
import io.sidetrack.connect.format.json.JsonPayloadReader;
import io.sidetrack.connect.format.json.JsonPayloadWriter;
import io.sidetrack.connect.format.schema.MappedSchema;
import io.sidetrack.connect.format.schema.SchemaCoercer;
import java.util.function.Function;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.jspecify.annotations.Nullable;

/** A JSON Schema together with its Connect schema. Safe to share between threads. */
public final class MappedJsonSchema implements MappedSchema {
  private final ValueMapping root;
  private final DecodingLimits limits;
  private final boolean checksConstraints;

  MappedJsonSchema(ValueMapping root, DecodingLimits limits, boolean checksConstraints) {
    this.root = root;
    this.limits = limits;
    this.checksConstraints = checksConstraints;
  }

  SchemaAndValue read(byte[] bytes, int offset) {
    Object json = parse(bytes, offset, /* exactFractions= */ !isSchemaless());
    return toConnect(json, checks -> Conversion.ofFramedJson(limits, checks));
  }

  @Override
  public SchemaAndValue coerce(@Nullable Object value, SchemaCoercer.Options options) {
    return toConnect(value, checks -> Conversion.ofPlainJson(options, checks));
  }

  private SchemaAndValue toConnect(@Nullable Object json, Function<Boolean, Conversion> start) {
    Object value;
    try {
      value = root.toConnect(json, start.apply(true), 0);
    } catch (MisfitException e) {
      if (checksConstraints) {
        throw e;
      }
      // The constraints are tried first even here, because they tell a union's branches apart.
      value = root.toConnect(json, start.apply(false), 0);
    }
    if (value == null) {
      return SchemaAndValue.NULL;
    }
    return isSchemaless()
        ? new SchemaAndValue(null, json)
        : new SchemaAndValue(root.schema(), value);
  }

  /** A whole record whose schema gives it no structure is maps and lists, like plain JSON. */
  private boolean isSchemaless() {
    return root instanceof JsonTextMapping;
  }

  /**
   * Returns the JSON as maps and lists, whether or not it fits the schema, so that a person can
   * correct it. Only decimals, dates and times are decoded.
   */
  SchemaAndValue readForEditing(byte[] bytes, int offset) {
    Object json = parse(bytes, offset, /* exactFractions= */ true);
    return new SchemaAndValue(null, rewrite(json, ValueMapping.Notation.READABLE));
  }

  /** The reverse of {@link #readForEditing}. The result may not fit the schema. */
  byte[] writeEdited(@Nullable Object edited) {
    return JsonPayloadWriter.write(
        new SchemaAndValue(null, rewrite(edited, ValueMapping.Notation.SERIALIZED)),
        JsonPayloadWriter.Style.READABLE);
  }

  private @Nullable Object rewrite(@Nullable Object json, ValueMapping.Notation target) {
    return root.rewrite(json, target, Conversion.ofFramedJson(limits, true), 0);
  }

  private @Nullable Object parse(byte[] bytes, int offset, boolean exactFractions) {
    return JsonPayloadReader.readFrom(bytes, offset, limits, exactFractions);
  }
}
