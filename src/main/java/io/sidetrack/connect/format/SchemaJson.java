package io.sidetrack.connect.format;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.MissingNode;
import com.fasterxml.jackson.databind.node.ObjectNode;

/**
 * Parses and builds the JSON of Avro schemas and of the schema registry's requests and responses.
 * Record payloads do not use this class, because they need the decoding limits.
 */
public final class SchemaJson {
  private static final ObjectMapper MAPPER = new ObjectMapper();

  private SchemaJson() {}

  /** Returns Jackson's missing node for text that is not JSON, such as a proxy's error page. */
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
