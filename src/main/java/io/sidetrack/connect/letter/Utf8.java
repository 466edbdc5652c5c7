package io.sidetrack.connect.letter;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.CharBuffer;

/** Fits text into a number of bytes. */
final class Utf8 {
  private Utf8() {}

  /**
   * The longest start of the text, in whole characters, that takes no more than the bytes given.
   */
  static String cut(String text, int maxBytes) {
    if (text.length() * 3L <= maxBytes) {
      return text;
    }
    CharBuffer in = CharBuffer.wrap(text);
    UTF_8.newEncoder().encode(in, ByteBuffer.allocate(Math.max(0, maxBytes)), true);
    return text.substring(0, in.position());
  }
}
