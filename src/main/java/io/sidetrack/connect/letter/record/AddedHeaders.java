package io.sidetrack.connect.letter.record;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.sidetrack.connect.letter.HeaderNames;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.RecordBytes;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.header.Header;
import org.jspecify.annotations.Nullable;

/**
 * Splits a stored failed record into the original record and the headers that Sidetrack appended,
 * and reads the appended headers as text.
 */
final class AddedHeaders {
  private final Map<String, String> values = new HashMap<>();
  private final RecordBytes original;

  AddedHeaders(RecordBytes recordBytes) {
    int count = countOriginalHeaders(recordBytes);
    List<Header> all = recordBytes.headers();
    for (Header header : all.subList(count, all.size())) {
      if (header.value() != null) {
        values.put(header.key(), new String(header.value(), UTF_8));
      }
    }
    original =
        new RecordBytes(recordBytes.key(), recordBytes.value(), List.copyOf(all.subList(0, count)));
  }

  /**
   * Returns how many of the leading headers belong to the original record. Sidetrack stores this
   * count in a header, because names cannot tell the original headers from the added ones. A source
   * record may itself be a dead letter, and its original headers then have the same names as
   * Sidetrack's.
   */
  private static int countOriginalHeaders(RecordBytes recordBytes) {
    int count =
        Integer.parseInt(
            requireNonNullElse(recordBytes.lastHeaderText(HeaderNames.ORIGINAL_HEADERS), "-1"));
    if (count < 0 || count >= recordBytes.headers().size()) {
      throw new IllegalArgumentException(HeaderNames.ORIGINAL_HEADERS + " is missing or wrong");
    }
    return count;
  }

  RecordBytes original() {
    return original;
  }

  boolean has(String name) {
    return values.containsKey(name);
  }

  String text(String name) {
    return values.getOrDefault(name, "");
  }

  String requiredText(String name) {
    String value = values.get(name);
    if (value == null) {
      throw new IllegalArgumentException(name + " is missing");
    }
    return value;
  }

  long number(String name, long fallback) {
    return has(name) ? Long.parseLong(text(name)) : fallback;
  }

  boolean isTrue(String name) {
    return Boolean.parseBoolean(text(name));
  }

  @Nullable RecordAddress address(String name) {
    return has(name) ? RecordAddress.parse(text(name)) : null;
  }
}
