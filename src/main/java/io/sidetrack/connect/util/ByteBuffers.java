package io.sidetrack.connect.util;

import java.nio.ByteBuffer;

/** Reads the buffers in which Connect and Avro may hold a value of type bytes. */
public final class ByteBuffers {
  private ByteBuffers() {}

  /** Copies the remaining bytes. The buffer keeps its position, so it can be read again. */
  public static byte[] toArray(ByteBuffer buffer) {
    byte[] bytes = new byte[buffer.remaining()];
    buffer.get(buffer.position(), bytes);
    return bytes;
  }
}
