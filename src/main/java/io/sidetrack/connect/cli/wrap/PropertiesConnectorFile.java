package io.sidetrack.connect.cli.wrap;

import java.io.IOException;
import java.io.StringReader;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import org.apache.kafka.common.config.ConfigException;

/**
 * A connector's or worker's config in a properties file. An unchanged setting keeps its comments
 * and its exact characters. A worker reads these files as Latin-1, so writing a value another way
 * could change what the worker sees.
 */
final class PropertiesConnectorFile implements ConnectorFile {
  private record OriginalText(String comments, String setting) {}

  private final Map<String, String> config = new LinkedHashMap<>();
  private final Map<String, OriginalText> originalTextByKey = new HashMap<>();
  private String leadingComments = "";
  private final String trailingComments;

  PropertiesConnectorFile(String source, String text) {
    StringBuilder comments = new StringBuilder();
    for (Iterator<String> lines = text.lines().iterator(); lines.hasNext(); ) {
      String line = lines.next().stripLeading();
      if (line.startsWith("#") || line.startsWith("!")) {
        comments.append(line).append('\n');
      } else if (!line.isEmpty()) {
        StringBuilder setting = new StringBuilder(line);
        while (continuesOnNextLine(setting)) {
          setting.append('\n').append(lines.hasNext() ? lines.next() : "");
        }
        parseAndAddSetting(source, comments.toString(), setting.toString());
        comments.setLength(0);
      }
    }
    trailingComments = comments.toString();
    for (String key : List.of(ConnectorKeys.CONNECTOR_CLASS, "bootstrap.servers")) {
      if (ConnectorKeys.value(config, key).matches("[\"'].*")) {
        throw new ConfigException(
            "%s has quotes around %s. In a properties file they are part of a value: remove them."
                .formatted(source, key));
      }
    }
  }

  private static boolean continuesOnNextLine(CharSequence line) {
    int end = line.length();
    while (end > 0 && line.charAt(end - 1) == '\\') {
      end--;
    }
    return (line.length() - end) % 2 == 1;
  }

  private void parseAndAddSetting(String source, String comments, String setting) {
    Properties parsed = new Properties();
    try {
      parsed.load(new StringReader(setting));
    } catch (IOException | IllegalArgumentException e) {
      throw new ConfigException(
          source + " has a \\u that is not an escape. Write each backslash in a value as \\\\.");
    }
    for (String key : parsed.stringPropertyNames()) {
      boolean first = config.isEmpty();
      leadingComments = first ? comments : leadingComments;
      config.put(key, parsed.getProperty(key));
      originalTextByKey.put(key, new OriginalText(first ? "" : comments, setting));
    }
  }

  @Override
  public Map<String, String> config() {
    return config;
  }

  @Override
  public String renderWith(Map<String, String> changed) {
    StringBuilder text = new StringBuilder(leadingComments);
    changed.forEach((key, value) -> text.append(renderSetting(key, value)).append('\n'));
    return text.append(trailingComments).toString();
  }

  private String renderSetting(String key, String value) {
    String originalKey = ConnectorKeys.originalKey(config, key, value);
    OriginalText original = originalTextByKey.get(originalKey);
    if (originalKey != null && original != null && original.setting().startsWith(originalKey)) {
      return original.comments() + key + original.setting().substring(originalKey.length());
    }
    OriginalText replaced = originalTextByKey.get(key);
    boolean isSubscription = key.startsWith(ConnectorKeys.TOPICS);
    return (replaced != null && isSubscription ? replaced.comments() : "")
        + escape(key).replaceAll("[ =:]", "\\\\$0")
        + '='
        + escape(value).replaceFirst("^ ", "\\\\ ");
  }

  private static String escape(String text) {
    StringBuilder escaped = new StringBuilder();
    for (int i = 0; i < text.length(); i++) {
      char c = text.charAt(i);
      if (c < ' ' || c > '~') {
        escaped.append("\\u").append(HexFormat.of().toHexDigits(c));
      } else {
        escaped.append(c == '\\' ? "\\\\" : String.valueOf(c));
      }
    }
    return escaped.toString();
  }
}
