package io.sidetrack.connect.delegate;

import org.apache.kafka.common.config.ConfigException;

/** A fault in one setting, which validation can show beside that setting. */
final class SettingException extends ConfigException {
  private static final long serialVersionUID = 1L;

  private final String key;

  SettingException(String key, String problem) {
    super(key + ": " + problem + (problem.endsWith(".") ? "" : "."));
    this.key = key;
  }

  String key() {
    return key;
  }
}
