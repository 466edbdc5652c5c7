package io.sidetrack.connect.letter;

/** A stored record that a later release wrote. Skipping it could lose data, so its reader stops. */
public final class NewerFormatException extends FormatException {
  private static final long serialVersionUID = 1L;

  private NewerFormatException(String message) {
    super(message);
  }

  public static void throwIfNewer(String recordKind, int foundVersion, int supportedVersion) {
    if (foundVersion > supportedVersion) {
      throw new NewerFormatException(
          "Found %s of format version %d, and this release of Sidetrack reads up to version %d. Upgrade Sidetrack here to the release that wrote it. Nothing was changed."
              .formatted(recordKind, foundVersion, supportedVersion));
    }
  }
}
