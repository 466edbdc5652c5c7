package io.sidetrack.connect.delegate;

import org.apache.kafka.common.config.ConfigException;

/**
 * An error in one setting. It carries the key, so that validation can report the error under it.
 */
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
