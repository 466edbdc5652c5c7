package io.sidetrack.connect.delegate;

import io.sidetrack.connect.text.CommaLists;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A view of the settings under one prefix of a connector's config. It keeps the prefix so that an
 * error can name a setting by its full key.
 */
record PrefixedConfig(Map<String, String> connectorConfig, String prefix) {
  String fullKey(String name) {
    return prefix + name;
  }

  /** The value without surrounding spaces, or null if it is unset or blank. */
  @Nullable String get(String name) {
    String value = connectorConfig.get(fullKey(name));
    return value == null || value.isBlank() ? null : value.strip();
  }

  List<String> getList(String name) {
    return CommaLists.split(get(name));
  }

  /** The settings under {@code <prefix><name>.}, such as those of one converter. */
  PrefixedConfig nested(String name) {
    return new PrefixedConfig(connectorConfig, fullKey(name) + '.');
  }

  /** A copy of the settings, without the prefix. */
  Map<String, String> withoutPrefix() {
    Map<String, String> settings = new HashMap<>();
    connectorConfig.forEach(
        (key, value) -> {
          if (key.startsWith(prefix)) {
            settings.put(key.substring(prefix.length()), value);
          }
        });
    return settings;
  }
}
