package io.sidetrack.connect.letter;

import static java.nio.charset.StandardCharsets.UTF_8;

/** Shortens text so that its UTF-8 encoding fits in a number of bytes. */
public final class Utf8Truncator {
  private Utf8Truncator() {}

  /**
   * Returns the longest prefix of the text that fits in {@code maxBytes} without splitting a
   * character.
   */
  public static String truncate(String text, int maxBytes) {
    byte[] bytes = text.getBytes(UTF_8);
    if (bytes.length <= maxBytes) {
      return text;
    }
    int end = Math.max(0, maxBytes);
    while (end > 0 && isContinuationByte(bytes[end])) {
      end--;
    }
    return new String(bytes, 0, end, UTF_8);
  }

  private static boolean isContinuationByte(byte b) {
    return (b & 0xC0) == 0x80;
  }
}
