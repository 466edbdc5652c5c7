package io.sidetrack.connect.letter;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.json.JsonMapper;
import java.io.IOException;
import java.io.UncheckedIOException;
import org.jspecify.annotations.Nullable;

/**
 * Writes and reads the JSON of journal entries and events. Unknown fields are ignored on reading,
 * so a later release can add a field without breaking this one.
 */
public final class StoredJson {
  private static final ObjectMapper MAPPER =
      JsonMapper.builder()
          .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
          .defaultPropertyInclusion(
              JsonInclude.Value.construct(
                  JsonInclude.Include.NON_NULL, JsonInclude.Include.NON_NULL))
          .build();

  private StoredJson() {}

  public static byte[] write(Object value) {
    try {
      return MAPPER.writeValueAsBytes(value);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /**
   * Parses a record's value.
   *
   * @throws FormatException if the value is null, or is not JSON of this type
   */
  public static <T> T read(byte @Nullable [] json, Class<T> type) {
    try {
      T value = json == null ? null : MAPPER.readValue(json, type);
      if (value == null) {
        throw new FormatException("Expected " + type.getSimpleName() + " JSON, and found no value");
      }
      return value;
    } catch (IOException e) {
      throw new FormatException("The value is not " + type.getSimpleName() + " JSON", e);
    }
  }
}
