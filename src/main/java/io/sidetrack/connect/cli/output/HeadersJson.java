package io.sidetrack.connect.cli.output;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.sidetrack.connect.util.KafkaHeaders;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.connect.errors.DataException;
import org.jspecify.annotations.Nullable;

/**
 * Converts record headers to and from a JSON array, which keeps their order, repeated names and
 * exact bytes.
 */
public final class HeadersJson {
  private HeadersJson() {}

  public static ArrayNode write(List<Header> headers) {
    ArrayNode array = JsonNodeFactory.instance.arrayNode();
    for (Header header : headers) {
      ObjectNode json = array.addObject().put("name", header.key());
      byte[] bytes = header.value();
      String text = bytes == null ? null : new String(bytes, UTF_8);
      if (text == null || Arrays.equals(text.getBytes(UTF_8), bytes)) {
        json.put("value", text);
      } else {
        json.put("base64", Base64.getEncoder().encodeToString(bytes));
      }
    }
    return array;
  }

  /**
   * Reads what {@link #write} produced, which the user may have edited.
   *
   * @throws DataException if the JSON has any other shape
   */
  public static List<Header> read(JsonNode array) {
    if (!array.isArray()) {
      throw malformedHeaders();
    }
    List<Header> headers = new ArrayList<>();
    for (JsonNode json : array) {
      if (!json.path("name").isTextual() || json.size() != 2) {
        throw malformedHeaders();
      }
      headers.add(KafkaHeaders.header(json.path("name").asText(), bytesOf(json)));
    }
    return headers;
  }

  private static byte @Nullable [] bytesOf(JsonNode json) {
    JsonNode value = json.path("value");
    if (value.isNull() || value.isTextual()) {
      return value.isNull() ? null : value.asText().getBytes(UTF_8);
    }
    if (!json.path("base64").isTextual()) {
      throw malformedHeaders();
    }
    try {
      return Base64.getDecoder().decode(json.path("base64").asText());
    } catch (IllegalArgumentException e) {
      throw new DataException("Header " + json.path("name") + " is not base64", e);
    }
  }

  private static DataException malformedHeaders() {
    return new DataException(
        "Write headers as [{\"name\": \"...\", \"value\": \"...\"}], with \"base64\" in place of \"value\" for bytes");
  }
}
