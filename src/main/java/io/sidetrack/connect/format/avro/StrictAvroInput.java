package io.sidetrack.connect.format.avro;

import io.sidetrack.connect.format.MisfitException;
import io.sidetrack.connect.format.StrictUtf8;
import java.util.Arrays;

/**
 * Reads Avro's primitive encodings strictly. Avro's own decoder takes any byte as a boolean, drops
 * the high bits of an overlong varint and replaces invalid UTF-8. Each of those would hide that a
 * record is being read with the wrong schema.
 */
final class StrictAvroInput {
  private final byte[] bytes;
  private int position;

  StrictAvroInput(byte[] bytes, int position) {
    this.bytes = bytes;
    this.position = position;
  }

  int remaining() {
    return bytes.length - position;
  }

  long readVarLong() {
    long zigzag = 0;
    for (int shift = 0; ; shift += 7) {
      int next = bytes[advance(1)];
      if (shift == 63 && (next & ~1) != 0) {
        throw MisfitException.malformed("is a number of more than 64 bits");
      }
      zigzag |= (long) (next & 0x7F) << shift;
      if (next >= 0) {
        return (zigzag >>> 1) ^ -(zigzag & 1);
      }
    }
  }

  boolean readBoolean() {
    byte flag = bytes[advance(1)];
    if (flag != 0 && flag != 1) {
      throw MisfitException.malformed("is neither true nor false");
    }
    return flag == 1;
  }

  long readLittleEndian(int size) {
    int start = advance(size);
    long bits = 0;
    for (int i = size - 1; i >= 0; i--) {
      bits = (bits << Byte.SIZE) | (bytes[start + i] & 0xFF);
    }
    return bits;
  }

  /** Reads the index of a union's branch or of an enum's symbol. */
  int readIndex(int choices) {
    long index = readVarLong();
    if (index < 0 || index >= choices) {
      throw MisfitException.malformed("picks none of the schema's " + choices + " choices");
    }
    return (int) index;
  }

  /** Reads the item count of the next block of an array or map. Zero marks the end. */
  long readBlockCount() {
    long count = readVarLong();
    if (count >= 0) {
      return count;
    }
    readVarLong(); // Skip the block's size in bytes.
    return count == Long.MIN_VALUE ? Long.MAX_VALUE : -count;
  }

  byte[] readBytes(long length) {
    int start = advance(length);
    return Arrays.copyOfRange(bytes, start, position);
  }

  String readString() {
    int start = advance(readVarLong());
    return StrictUtf8.decode(bytes, start, position - start);
  }

  private int advance(long length) {
    if (length < 0 || length > remaining()) {
      throw MisfitException.malformed(length < 0 ? "has a negative length" : "is cut short");
    }
    int start = position;
    position += (int) length;
    return start;
  }
}
