package io.sidetrack.connect.format;

import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.StandardCharsets;

/**
 * Encodes and decodes UTF-8. Invalid input throws a {@link MisfitException}, where the JDK would
 * silently substitute a character.
 */
public final class StrictUtf8 {
  private static final char REPLACEMENT = 0xFFFD;

  private StrictUtf8() {}

  public static String decode(byte[] bytes, int offset, int length) {
    String text = new String(bytes, offset, length, StandardCharsets.UTF_8);
    if (text.indexOf(REPLACEMENT) < 0) {
      return text;
    }
    try {
      return StandardCharsets.UTF_8
          .newDecoder()
          .decode(ByteBuffer.wrap(bytes, offset, length))
          .toString();
    } catch (CharacterCodingException e) {
      throw MisfitException.malformed("is not valid UTF-8");
    }
  }

  public static ByteBuffer encode(String text) {
    try {
      return StandardCharsets.UTF_8.newEncoder().encode(CharBuffer.wrap(text));
    } catch (CharacterCodingException e) {
      throw MisfitException.mismatch("holds half of a surrogate pair");
    }
  }
}
