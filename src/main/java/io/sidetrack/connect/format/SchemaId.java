package io.sidetrack.connect.format;

import java.nio.ByteBuffer;
import java.util.UUID;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.Headers;
import org.jspecify.annotations.Nullable;

/**
 * Identifies a registered schema in Confluent's serialization format. It is encoded as the byte 0
 * and a four-byte number, or as the byte 1 and a GUID. The encoded id either starts the payload or
 * is the value of a header.
 *
 * @param number the schema's numeric id; ignored if {@code guid} is set
 */
public record SchemaId(int number, @Nullable UUID guid) {
  private static final int NUMBER_SIZE = 5;
  private static final int GUID_SIZE = 17;

  public static String headerName(boolean isKey) {
    return isKey ? "__key_schema_id" : "__value_schema_id";
  }

  public static byte @Nullable [] headerValue(Headers headers, boolean isKey) {
    Header header = headers.lastHeader(headerName(isKey));
    return header == null ? null : header.value();
  }

  public static boolean hasMagicByte(byte[] bytes) {
    return bytes.length > 0 && (bytes[0] == 0 || bytes[0] == 1);
  }

  /** The id at the start of {@code bytes}, or null if they do not start with a complete id. */
  public static @Nullable SchemaId parse(byte[] bytes) {
    ByteBuffer buffer = ByteBuffer.wrap(bytes);
    if (bytes.length >= NUMBER_SIZE && bytes[0] == 0) {
      return new SchemaId(buffer.getInt(1), null);
    } else if (bytes.length >= GUID_SIZE && bytes[0] == 1) {
      return new SchemaId(0, new UUID(buffer.getLong(1), buffer.getLong(9)));
    }
    return null;
  }

  public int encodedSize() {
    return guid == null ? NUMBER_SIZE : GUID_SIZE;
  }

  public byte[] prependTo(byte[] datum) {
    ByteBuffer buffer = ByteBuffer.allocate(encodedSize() + datum.length);
    if (guid == null) {
      buffer.put((byte) 0).putInt(number);
    } else {
      buffer
          .put((byte) 1)
          .putLong(guid.getMostSignificantBits())
          .putLong(guid.getLeastSignificantBits());
    }
    return buffer.put(datum).array();
  }

  @Override
  public String toString() {
    return guid == null ? Integer.toString(number) : guid.toString();
  }
}
