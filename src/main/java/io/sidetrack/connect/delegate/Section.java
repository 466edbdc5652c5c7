package io.sidetrack.connect.delegate;

import io.sidetrack.connect.text.Listing;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The settings under one prefix of a connector's config. Errors name them by their whole key. */
record Section(Map<String, String> all, String prefix) {
  String key(String name) {
    return prefix + name;
  }

  /** The value without surrounding spaces, or null if it is unset or blank. */
  @Nullable String get(String name) {
    String value = all.get(key(name));
    return value == null || value.isBlank() ? null : value.strip();
  }

  List<String> list(String name) {
    return Listing.split(get(name));
  }

  Section below(String name) {
    return new Section(all, key(name) + '.');
  }

  /** A copy of the settings, without the prefix. */
  Map<String, String> settings() {
    Map<String, String> settings = new HashMap<>();
    all.forEach(
        (key, value) -> {
          if (key.startsWith(prefix)) {
            settings.put(key.substring(prefix.length()), value);
          }
        });
    return settings;
  }
}
