package io.sidetrack.connect.letter;

/**
 * Thrown for a stored record whose format version is newer than this release knows. Skipping such a
 * record could lose data, so the task or command that meets it must stop.
 */
public final class NewerFormatException extends FormatException {
  private static final long serialVersionUID = 1L;

  private NewerFormatException(String message) {
    super(message);
  }

  /**
   * Checks a stored record's format version.
   *
   * @param recordKind names the record in the message, such as "an event"
   */
  public static void throwIfNewer(String recordKind, int foundVersion, int supportedVersion) {
    if (foundVersion > supportedVersion) {
      throw new NewerFormatException(
          "Found %s of format version %d, and this release of Sidetrack reads up to version %d. Upgrade Sidetrack here to the release that wrote it. Nothing was changed."
              .formatted(recordKind, foundVersion, supportedVersion));
    }
  }
}
