package io.sidetrack.connect.profile;

import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalLong;

/**
 * A sink's own config, without the {@code delegate.} prefix, as a profile reads it. It is a view:
 * it shows later changes to the map.
 */
public final class UnwrappedConfig {
  private final Map<String, String> settings;

  public UnwrappedConfig(Map<String, String> settings) {
    this.settings = settings;
  }

  /** Whether {@code connector.class} is exactly one of these class names or aliases. */
  boolean hasConnectorClass(String... names) {
    return List.of(names).contains(value("connector.class"));
  }

  /** Whether the connector's class, in whatever package, has this alias, such as {@code S3Sink}. */
  boolean hasAlias(String alias) {
    String name = value("connector.class");
    return name.substring(name.lastIndexOf('.') + 1).replaceFirst("Connector$", "").equals(alias);
  }

  boolean has(String key) {
    return settings.containsKey(key);
  }

  /** A value as Connect reads it: without the spaces around it, and empty if it is not set. */
  String value(String key) {
    return Objects.toString(settings.get(key), "").strip();
  }

  String lowerCaseValue(String key) {
    return value(key).toLowerCase(Locale.ROOT);
  }

  /** Whether the value is one of these lower-case ones. A key that is not set has the value "". */
  boolean isAnyOf(String key, String... values) {
    return List.of(values).contains(lowerCaseValue(key));
  }

  boolean isTrue(String key) {
    return Boolean.parseBoolean(value(key));
  }

  /** The value as a number. It is empty if the key is not set, or holds a provider's reference. */
  OptionalLong number(String key) {
    try {
      return OptionalLong.of(Long.parseLong(value(key)));
    } catch (NumberFormatException e) {
      return OptionalLong.empty();
    }
  }
}
