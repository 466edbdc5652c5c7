package io.sidetrack.connect.format.json;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.StreamWriteConstraints;
import com.fasterxml.jackson.core.StreamWriteFeature;
import io.sidetrack.connect.format.schema.TemporalTypes;
import io.sidetrack.connect.util.ByteBuffers;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.util.Base64;
import java.util.Date;
import java.util.List;
import java.util.Map;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.errors.DataException;
import org.jspecify.annotations.Nullable;

/**
 * Writes Connect data as plain JSON. Parsing that JSON and coercing it to the same schema gives
 * back the same data.
 */
public final class JsonPayloadWriter {
  private static final JsonFactory FACTORY =
      JsonFactory.builder()
          .enable(StreamWriteFeature.WRITE_BIGDECIMAL_AS_PLAIN)
          .enable(StreamWriteFeature.USE_FAST_DOUBLE_WRITER)
          .streamWriteConstraints(
              StreamWriteConstraints.builder().maxNestingDepth(Integer.MAX_VALUE).build())
          .build();

  /** How dates, times and decimals are written. */
  public enum Style {
    /** Times are numbers, as Kafka's JsonConverter writes them. */
    RECORD,
    /** Times are numbers, and decimals are their unscaled value in base64. */
    RECORD_WITH_BASE64_DECIMALS,
    /** Times are ISO 8601 text. */
    READABLE
  }

  private final JsonGenerator out;
  private final Style style;

  private JsonPayloadWriter(JsonGenerator out, Style style) {
    this.out = out;
    this.style = style;
  }

  public static byte[] write(SchemaAndValue data, Style style) {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (JsonGenerator out = FACTORY.createGenerator(bytes)) {
      new JsonPayloadWriter(out, style).writeValue(data.schema(), data.value());
    } catch (IOException e) {
      throw new DataException("Cannot write JSON: " + e.getMessage(), e);
    }
    return bytes.toByteArray();
  }

  private void writeValue(@Nullable Schema schema, @Nullable Object value) throws IOException {
    if (value instanceof Struct struct) {
      out.writeStartObject();
      for (Field field : struct.schema().fields()) {
        out.writeFieldName(field.name());
        writeValue(field.schema(), struct.getWithoutDefault(field.name()));
      }
      out.writeEndObject();
    } else if (value instanceof Map<?, ?> map) {
      writeMap(schema, map);
    } else if (value instanceof List<?> list) {
      out.writeStartArray();
      for (Object item : list) {
        writeValue(schema == null ? null : schema.valueSchema(), item);
      }
      out.writeEndArray();
    } else if (value instanceof Date date) {
      boolean readable = style == Style.READABLE;
      out.writeObject(
          readable ? TemporalTypes.toText(schema, date) : TemporalTypes.toNumber(schema, date));
    } else if (value instanceof BigDecimal decimal
        && schema != null
        && style == Style.RECORD_WITH_BASE64_DECIMALS) {
      writeValue(null, decimal.unscaledValue().toByteArray());
    } else if (value instanceof ByteBuffer buffer) {
      writeValue(null, ByteBuffers.toArray(buffer));
    } else if (value instanceof byte[] bytes) {
      out.writeString(Base64.getEncoder().encodeToString(bytes));
    } else if (value == null || value instanceof Number || value instanceof Boolean) {
      out.writeObject(value);
    } else {
      out.writeString(value.toString());
    }
  }

  private void writeMap(@Nullable Schema schema, Map<?, ?> map) throws IOException {
    Schema values = schema == null ? null : schema.valueSchema();
    if (map.keySet().stream().allMatch(String.class::isInstance)) {
      out.writeStartObject();
      for (Map.Entry<?, ?> entry : map.entrySet()) {
        out.writeFieldName((String) entry.getKey());
        writeValue(values, entry.getValue());
      }
      out.writeEndObject();
      return;
    }
    out.writeStartArray();
    for (Map.Entry<?, ?> entry : map.entrySet()) {
      out.writeStartArray();
      writeValue(schema == null ? null : schema.keySchema(), entry.getKey());
      writeValue(values, entry.getValue());
      out.writeEndArray();
    }
    out.writeEndArray();
  }
}
