package io.sidetrack.connect.cli.wrap;

import java.util.Map;
import org.apache.kafka.common.config.ConfigException;
import org.jspecify.annotations.Nullable;

/**
 * A file that holds a connector's config. A changed config is written back in the format that was
 * read.
 */
public sealed interface ConnectorFile
    permits JsonConnectorFile, PropertiesConnectorFile, StrimziConnectorFile {
  /** The config as Connect sees it, in the file's order. */
  Map<String, String> config();

  /** Returns the file's text with the given config in place of its own. */
  String renderWith(Map<String, String> config);

  default boolean isJson() {
    return this instanceof JsonConnectorFile;
  }

  default boolean isProperties() {
    return this instanceof PropertiesConnectorFile;
  }

  /**
   * Reads JSON, properties or a Strimzi resource. The format is detected from the text, because
   * piped input has no file name.
   *
   * @param source what error messages call the file
   * @param name picks a connector, if the file holds several
   */
  static ConnectorFile read(String source, String text, @Nullable String name) {
    ConnectorFile file = readAnyPart(source, text, name);
    if (file.config().getOrDefault(ConnectorKeys.CONNECTOR_CLASS, "").isBlank()) {
      throw new ConfigException(
          source
              + " has no connector.class. Give one connector's config: JSON as Connect's REST API"
              + " takes or gives it, a .properties file, or a Strimzi KafkaConnector.");
    }
    return file;
  }

  /** Like {@link #read}, for a file that may hold only some of a connector's settings. */
  static ConnectorFile readAnyPart(String source, String text, @Nullable String name) {
    if (text.stripLeading().startsWith("```")) {
      throw new ConfigException(source + " is in a Markdown fence. Remove the lines with ```.");
    } else if (KubernetesYaml.recognizes(text)) {
      return new StrimziConnectorFile(new KubernetesYaml(source, text), name);
    }
    return JsonConnectorFile.recognizes(text)
        ? new JsonConnectorFile(source, text)
        : new PropertiesConnectorFile(source, text);
  }
}
