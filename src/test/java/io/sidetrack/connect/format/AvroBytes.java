package io.sidetrack.connect.format;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.io.EncoderFactory;

/** Writes the Confluent wire format with Apache Avro alone, as a producer would. */
public final class AvroBytes {
  private AvroBytes() {}

  /** A record of generic values in field order; a decimal is a ByteBuffer of its unscaled value. */
  public static byte[] record(int id, String schema, Object... fields) {
    GenericRecord record = new GenericData.Record(new Schema.Parser().parse(schema));
    for (int i = 0; i < fields.length; i++) {
      record.put(i, fields[i]);
    }
    return frame(id, datum(record.getSchema(), record));
  }

  public static byte[] datum(Schema schema, Object value) {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try {
      new GenericDatumWriter<>(schema)
          .write(value, EncoderFactory.get().directBinaryEncoder(bytes, null));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return bytes.toByteArray();
  }

  public static byte[] frame(int id, byte[] datum) {
    return ByteBuffer.allocate(5 + datum.length).put((byte) 0).putInt(id).put(datum).array();
  }
}
