package io.sidetrack.connect.profile;

import org.jspecify.annotations.Nullable;

/**
 * A setting in a sink's config with which the wrapped sink can lose or reorder records, or blame
 * good ones. {@code sidetrack wrap} corrects it if it can. A connector that has it still runs,
 * because it may have run so for long, but it logs a warning at each start.
 *
 * @param safeValue the value that ends the risk, or null if only the user can choose what to do
 * @param risk what can go wrong, as a clause that can follow a colon
 */
public record UnsafeSetting(String key, @Nullable String safeValue, String risk) {
  static UnsafeSetting withSafeValue(String key, String safeValue, String risk) {
    return new UnsafeSetting(key, safeValue, risk);
  }

  static UnsafeSetting withNoSafeValue(String key, String risk) {
    return new UnsafeSetting(key, null, risk);
  }

  /** The warning for the user. It does not quote the present value, which may hold a secret. */
  public String warning() {
    String warning = "delegate.%s is not safe as it is: %s.".formatted(key, risk);
    return safeValue == null
        ? warning
        : "%s Set delegate.%s=%s.".formatted(warning, key, safeValue);
  }
}
