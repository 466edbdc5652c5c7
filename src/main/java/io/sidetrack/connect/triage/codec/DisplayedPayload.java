package io.sidetrack.connect.triage.codec;

import com.fasterxml.jackson.databind.JsonNode;
import org.jspecify.annotations.Nullable;

/**
 * A record's key or value, decoded for a person to read.
 *
 * @param format avro, json-schema, json, string, bytes, a converter's alias, or "null"
 * @param json the data as JSON on one line. Text is a JSON string, and bytes are a base64 string.
 * @param problem why the data could not be decoded as the connector decodes it; null if it could
 * @param enveloped whether the data is the payload of JsonConverter's envelope
 */
public record DisplayedPayload(
    String format, String json, @Nullable String problem, boolean enveloped) {
  public JsonNode tree() {
    return JsonTrees.read(json);
  }

  /** The JSON over several lines, for an editor. */
  public String indentedJson() {
    return JsonTrees.toIndentedJson(tree());
  }

  /** The JSON, except that a plain string is given without its quotes and escapes. */
  public String text() {
    return json.startsWith("\"") ? tree().asText() : json;
  }

  /** Whether {@link #editableText} is JSON, and not a plain string or base64. */
  public boolean isJson() {
    return !format.equals("string") && !format.equals("bytes");
  }

  /** The text that a person edits. */
  public String editableText() {
    return isJson() ? indentedJson() : text();
  }
}
