package io.sidetrack.connect.format.jsonschema;

import io.sidetrack.connect.format.MisfitException;
import io.sidetrack.connect.format.json.JsonPayloadWriter;
import io.sidetrack.connect.format.schema.ScalarCoercion;
import java.nio.charset.StandardCharsets;
import java.util.List;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.jspecify.annotations.Nullable;

/**
 * A value whose schema gives it no structure that Connect could describe, such as {@code {}} or an
 * object with no declared properties. It becomes its JSON text, so that none of it is lost.
 */
final class JsonTextMapping extends ValueMapping {
  private static final int BYTES_PER_VALUE = 16;

  private final @Nullable List<JsonKind> kinds;

  /** Takes the kinds of value that are allowed, or null if all are. */
  JsonTextMapping(Basis basis, @Nullable List<JsonKind> kinds) {
    super(basis);
    this.kinds = kinds;
  }

  @Override
  Object convert(Object json, Conversion conversion, int depth) {
    if (kinds != null && !kinds.contains(JsonKind.of(json))) {
      throw MisfitException.mismatch(
          kinds.isEmpty()
              ? "must have no value"
              : "expected an " + kinds.get(0) + " but found " + ScalarCoercion.describeType(json));
    }
    byte[] text =
        JsonPayloadWriter.write(new SchemaAndValue(null, json), JsonPayloadWriter.Style.RECORD);
    conversion.budget().countValues(text.length / BYTES_PER_VALUE);
    return new String(text, StandardCharsets.UTF_8);
  }

  @Override
  Object rewriteContent(Object json, Notation target, Conversion conversion, int depth) {
    return json;
  }

  @Override
  List<ValueMapping> children() {
    return List.of();
  }
}
