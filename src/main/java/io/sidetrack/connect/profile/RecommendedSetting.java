package io.sidetrack.connect.profile;

/**
 * One of the sink's own settings, with the value that is recommended when the sink is wrapped.
 *
 * @param reason why the value is recommended, as a clause that ends the message that {@code
 *     sidetrack wrap} prints when it makes the setting
 * @param onlyWhileWrapped whether {@code sidetrack unwrap} must remove the setting, because without
 *     Sidetrack it makes the sink drop records or give up too soon
 */
public record RecommendedSetting(
    String key, String value, String reason, boolean onlyWhileWrapped) {
  static final String SIDETRACK_RETRIES = "Sidetrack retries, without blocking other records";
  static final String FAILS_WITH_ITS_RECORDS =
      "a failure then shows with the records that caused it";

  static RecommendedSetting removedOnUnwrap(String key, String value, String reason) {
    return new RecommendedSetting(key, value, reason, true);
  }

  static RecommendedSetting keptOnUnwrap(String key, String value, String reason) {
    return new RecommendedSetting(key, value, reason, false);
  }

  public boolean isSetIn(UnwrappedConfig config) {
    return config.value(key).equalsIgnoreCase(value);
  }
}
