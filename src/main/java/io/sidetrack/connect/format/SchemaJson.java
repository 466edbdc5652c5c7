package io.sidetrack.connect.format;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.MissingNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.sidetrack.connect.format.json.JsonPayloadReader;

/**
 * JSON trees for schemas and the registry's messages. Records go through {@link JsonPayloadReader}.
 */
public final class SchemaJson {
  private static final ObjectMapper MAPPER = new ObjectMapper();

  private SchemaJson() {}

  /** A missing node for text that is not JSON, such as a proxy's error page. */
  public static JsonNode parseOrMissing(String text) {
    try {
      return MAPPER.readTree(text);
    } catch (JsonProcessingException e) {
      return MissingNode.getInstance();
    }
  }

  public static ObjectNode newObject() {
    return MAPPER.createObjectNode();
  }
}
