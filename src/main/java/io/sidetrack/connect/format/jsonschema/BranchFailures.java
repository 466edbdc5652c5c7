package io.sidetrack.connect.format.jsonschema;

import io.sidetrack.connect.format.MisfitException;
import java.util.LinkedHashSet;
import java.util.Set;

/** Collects why the branches of a {@code oneOf} or an {@code anyOf} refused a value. */
final class BranchFailures {
  private static final int MAX_REASONS = 4;
  private static final int MAX_REASON_CHARS = 120;

  private final Set<String> reasons = new LinkedHashSet<>();

  /** Rethrows an exceeded limit, because no other branch may be tried after it. */
  void add(MisfitException failure) {
    if (failure.isOverLimit()) {
      throw failure;
    } else if (reasons.size() < MAX_REASONS) {
      String reason = failure.getMessage();
      reasons.add(
          reason.length() > MAX_REASON_CHARS
              ? reason.substring(0, MAX_REASON_CHARS) + "..."
              : reason);
    }
  }

  MisfitException toException() {
    return MisfitException.mismatch(
        "fits none of the schema's alternatives (" + String.join("; ", reasons) + ")");
  }
}
