package io.sidetrack.connect.triage.codec;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/**
 * A reprocessor's own converter settings. They say how to read a dead letter, and supply the
 * secrets that the journal lacks. They do not change what the connector can read.
 *
 * @param settings {@code key.converter}, {@code value.converter} and the keys under them
 */
public record ConverterOverrides(Map<String, ?> settings) {
  public static final ConverterOverrides NONE = new ConverterOverrides(Map.of());

  private static final List<String> CONVERTERS = List.of("key.converter", "value.converter");

  /** The keys that decide which bytes a converter accepts, and are never secret. */
  private static final Pattern FORMAT_KEYS =
      Pattern.compile(
          "(key|value)\\.converter(\\.(formats|schemas\\.enable|schema\\.content|converter\\.encoding|json\\.(?!schema\\.file).*))?");

  /** Takes the settings that follow {@code reprocess.}, and keeps those of the converters. */
  public static ConverterOverrides from(Map<String, ?> reprocessSettings) {
    Map<String, Object> settings = new HashMap<>();
    reprocessSettings.forEach(
        (key, value) -> {
          boolean namesClass =
              CONVERTERS.contains(key) && value != null && !value.toString().isBlank();
          if (namesClass || CONVERTERS.stream().anyMatch(name -> key.startsWith(name + '.'))) {
            settings.put(key, value);
          }
        });
    return new ConverterOverrides(settings);
  }

  /**
   * The settings to decode and encode with. If the overrides name a converter class, none of the
   * connector's settings for that converter are kept.
   */
  Map<String, ?> forCorrecting(Map<String, ?> connector) {
    Map<String, Object> merged = new HashMap<>(connector);
    for (String name : CONVERTERS) {
      if (settings.containsKey(name)) {
        merged.keySet().removeIf(key -> key.startsWith(name));
      }
    }
    merged.putAll(settings);
    return merged;
  }

  /**
   * The settings to check a correction with. Where replays go to a topic there is no connector, and
   * the overrides are all that is known of the reader.
   */
  Map<String, ?> forChecking(Map<String, ?> connector) {
    Map<String, Object> merged = new HashMap<>(connector);
    for (String name : CONVERTERS) {
      settings.forEach(
          (key, value) -> {
            if (key.startsWith(name)
                && !(connector.containsKey(name) && FORMAT_KEYS.matcher(key).matches())) {
              merged.put(key, value);
            }
          });
    }
    return merged;
  }
}
