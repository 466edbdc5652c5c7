package io.sidetrack.connect.format.chain;

import io.sidetrack.connect.format.DecodedData;
import io.sidetrack.connect.format.PayloadFormat;
import io.sidetrack.connect.format.StrictUtf8;
import io.sidetrack.connect.format.schema.ScalarCoercion;
import io.sidetrack.connect.util.ByteBuffers;
import java.nio.ByteBuffer;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaAndValue;

/**
 * The {@code string} and {@code bytes} formats. They accept almost any payload, so they must come
 * last in {@code formats}.
 */
enum RawFormat implements PayloadFormat {
  STRING {
    @Override
    public ReadResult read(String topic, Headers headers, byte[] bytes) {
      return new DecodedData(
          new SchemaAndValue(
              Schema.OPTIONAL_STRING_SCHEMA, StrictUtf8.decode(bytes, 0, bytes.length)),
          "string");
    }

    @Override
    public byte[] write(String topic, Headers headers, SchemaAndValue data) {
      return ByteBuffers.toArray(StrictUtf8.encode(String.valueOf(data.value())));
    }
  },
  BYTES {
    @Override
    public ReadResult read(String topic, Headers headers, byte[] bytes) {
      return new DecodedData(new SchemaAndValue(Schema.OPTIONAL_BYTES_SCHEMA, bytes), "bytes");
    }

    @Override
    public byte[] write(String topic, Headers headers, SchemaAndValue data) {
      return data.value() instanceof ByteBuffer buffer
          ? ByteBuffers.toArray(buffer)
          : ScalarCoercion.requireType(byte[].class, data.value(), "bytes");
    }
  }
}
