package io.sidetrack.connect.triage.codec;

import com.fasterxml.jackson.databind.JsonNode;
import org.jspecify.annotations.Nullable;

/**
 * A key or a value, for people.
 *
 * @param format avro, json, string, bytes, a converter's alias, or "null"
 * @param json on one line. Text is a JSON string, and so are bytes, in base64.
 * @param problem why it is not shown as the connector would read it, or null
 */
public record DisplayedPayload(String format, String json, @Nullable String problem) {
  public JsonNode tree() {
    return JsonTrees.read(json);
  }

  /** The JSON over several lines, for an editor. */
  public String indented() {
    return JsonTrees.indented(tree());
  }

  /** The JSON, but a string without its quotes and escapes. */
  public String text() {
    return json.startsWith("\"") ? tree().asText() : json;
  }
}
