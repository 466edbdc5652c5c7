package io.sidetrack.connect.profile;

/**
 * A setting of the sink's own that suits it when it is wrapped.
 *
 * @param reason completes the note in which {@code sidetrack wrap} says that it made the setting
 * @param onlyWhileWrapped whether, without Sidetrack, the setting makes the sink drop records or
 *     give up too soon, so that {@code sidetrack unwrap} must remove it
 */
public record RecommendedSetting(
    String key, String value, String reason, boolean onlyWhileWrapped) {
  static final String SIDETRACK_RETRIES = "Sidetrack retries, without blocking other records";
  static final String FAILS_WITH_ITS_RECORDS =
      "a failure then shows with the records that caused it";

  static RecommendedSetting whileWrapped(String key, String value, String reason) {
    return new RecommendedSetting(key, value, reason, true);
  }

  static RecommendedSetting keptOnUnwrap(String key, String value, String reason) {
    return new RecommendedSetting(key, value, reason, false);
  }

  public boolean isSetIn(UnwrappedConfig config) {
    return config.value(key).equalsIgnoreCase(value);
  }
}
