package io.sidetrack.connect.triage.codec;

import org.jspecify.annotations.Nullable;

/**
 * What an operator must be told about a correction that {@link RecordCodecs#check} has not refused.
 *
 * @param delete whether the correction makes a delete that the record was not. Either the sink gets
 *     a null value where the record had one, or the record was a tombstone and gets another key.
 * @param unchecked sentences that say why it is not known whether the connector can read the
 *     result; null if it can
 */
public record CorrectionCheck(boolean delete, @Nullable String unchecked) {
  public static final CorrectionCheck NO_WARNINGS = new CorrectionCheck(false, null);

  public static final String DELETE_WARNING =
      "This is a delete: the sink gets a null value, and may delete the row of this key.";
}
