package io.sidetrack.connect.profile;

import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A profile that says only whether a sink keeps its own offsets, and so cannot be wrapped. The sink
 * is recognised by its alias, in any package, because several vendors ship such a sink under the
 * same class name.
 */
final class OffsetOwnerProfile implements SinkProfile {
  private final String alias;
  private final Predicate<UnwrappedConfig> ownsOffsets;
  private final @Nullable String reason;

  private OffsetOwnerProfile(
      String alias, Predicate<UnwrappedConfig> ownsOffsets, @Nullable String reason) {
    this.alias = alias;
    this.ownsOffsets = ownsOffsets;
    this.reason = reason;
  }

  static SinkProfile alwaysOwningOffsets(String alias) {
    return new OffsetOwnerProfile(alias, config -> true, null);
  }

  /** The same, with a {@linkplain #refusalReason reason} of its own. */
  static SinkProfile alwaysOwningOffsets(String alias, String reason) {
    return new OffsetOwnerProfile(alias, config -> true, reason);
  }

  static SinkProfile owningOffsetsIfTrue(String alias, String key) {
    return new OffsetOwnerProfile(alias, config -> config.isTrue(key), null);
  }

  @Override
  public String name() {
    return alias;
  }

  @Override
  public boolean matches(UnwrappedConfig config) {
    return config.hasAlias(alias);
  }

  @Override
  public boolean ownsOffsets(UnwrappedConfig config) {
    return ownsOffsets.test(config);
  }

  @Override
  public String refusalReason() {
    return reason == null ? SinkProfile.super.refusalReason() : reason;
  }
}
