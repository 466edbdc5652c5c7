package io.sidetrack.connect.cli.wrap;

import com.fasterxml.jackson.core.JsonLocation;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.cfg.JsonNodeFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.sidetrack.connect.cli.output.JsonOutput;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.config.ConfigException;

/**
 * A connector's config in the JSON of Connect's REST API: either the bare config, or an object with
 * a name and a config.
 */
final class JsonConnectorFile implements ConnectorFile {
  private static final String CONFIG = "config";

  /** Fields that the REST API adds to a response, and refuses in a request. */
  private static final List<String> REPLY_ONLY = List.of("tasks", "type");

  private static final ObjectMapper MAPPER =
      JsonMapper.builder()
          .enable(JsonReadFeature.ALLOW_JAVA_COMMENTS, JsonReadFeature.ALLOW_TRAILING_COMMA)
          .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
          .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
          .disable(JsonNodeFeature.STRIP_TRAILING_BIGDECIMAL_ZEROES)
          .build();

  private final JsonNode root;
  private final boolean bare;
  private final Map<String, String> config = new LinkedHashMap<>();

  static boolean recognizes(String text) {
    return List.of("{", "[", "//", "/*").stream().anyMatch(text.stripLeading()::startsWith);
  }

  JsonConnectorFile(String source, String text) {
    root = parse(source, text);
    if (root.has("error_code")) {
      throw new ConfigException(
          "%s is an error from Connect's REST API (HTTP %d), not a config. Check the connector's name."
              .formatted(source, root.path("error_code").asInt()));
    }
    bare = !root.path(CONFIG).isObject();
    if (!bare && root.path(ConnectorKeys.NAME).isTextual()) {
      config.put(ConnectorKeys.NAME, root.path(ConnectorKeys.NAME).asText());
    }
    JsonNode settings = bare ? root : root.path(CONFIG);
    // Other JSON, such as a connector's status, has no settings to complain about.
    if (settings.has(ConnectorKeys.CONNECTOR_CLASS)
        || settings.properties().stream()
            .anyMatch(each -> each.getKey().startsWith("reprocess."))) {
      settings
          .properties()
          .forEach(setting -> addSetting(source, setting.getKey(), setting.getValue()));
    }
  }

  private void addSetting(String source, String key, JsonNode value) {
    if (value.isContainerNode() || value.isNull()) {
      throw new ConfigException(
          "%s: the value of %s is %s, which Connect refuses. Make it a string."
              .formatted(source, key, value.isNull() ? "null" : "a list or an object"));
    }
    String before = config.put(key, value.asText());
    if (before != null && !before.equals(value.asText())) {
      throw new ConfigException(
          "%s names the connector both %s and %s. Keep the name that it runs under."
              .formatted(source, before, value.asText()));
    }
  }

  static JsonNode parse(String source, String text) {
    try {
      return MAPPER.readTree(text);
    } catch (JsonProcessingException e) {
      // Report only the position. The parser's own message quotes the text, which may be a
      // password.
      JsonLocation at = e.getLocation();
      throw new ConfigException(
          source
              + " is not valid JSON"
              + (at == null ? "" : " at line " + at.getLineNr() + ", column " + at.getColumnNr())
              + ". Look for a missing comma, quote or brace, or a lone backslash.");
    }
  }

  @Override
  public Map<String, String> config() {
    return config;
  }

  @Override
  public String renderWith(Map<String, String> changed) {
    if (bare) {
      return JsonOutput.toPrettyJson(changed) + "\n";
    }
    Map<String, String> settings = new LinkedHashMap<>(changed);
    ObjectNode request = root.deepCopy();
    if (changed.containsKey(ConnectorKeys.NAME)) {
      request.put(ConnectorKeys.NAME, changed.get(ConnectorKeys.NAME));
    }
    if (!root.path(CONFIG).has(ConnectorKeys.NAME)) {
      settings.remove(ConnectorKeys.NAME);
    }
    request.remove(REPLY_ONLY).set(CONFIG, MAPPER.valueToTree(settings));
    return JsonOutput.toPrettyJson(request) + "\n";
  }
}
