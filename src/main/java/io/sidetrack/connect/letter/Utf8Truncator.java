package io.sidetrack.connect.letter;

import static java.nio.charset.StandardCharsets.UTF_8;

/** Fits text into a number of bytes. */
public final class Utf8Truncator {
  private Utf8Truncator() {}

  /**
   * The longest start of the text, in whole characters, that takes no more than the bytes given.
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
