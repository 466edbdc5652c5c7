package io.sidetrack.connect.triage.query;

import io.sidetrack.connect.expression.ExpressionException;
import io.sidetrack.connect.triage.codec.RecordCodecs;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A filter at work on many records. Dead letters are odd by nature, so a record for which the
 * expression has no answer is left out and counted, and does not end the search.
 */
public final class FilterEvaluator implements Predicate<StoredRecord> {
  private final RecordFilter filter;
  private final RecordCodecs codecs;
  private long evaluated;
  private long failed;
  private String firstError = "";

  public FilterEvaluator(RecordFilter filter, RecordCodecs codecs) {
    this.filter = filter;
    this.codecs = codecs;
  }

  public RecordFilter filter() {
    return filter;
  }

  @Override
  public boolean test(StoredRecord stored) {
    if (!filter.matchesAllButExpression(stored, codecs)) {
      return false;
    }
    try {
      boolean holds = filter.matchesExpression(stored, codecs);
      evaluated++;
      return holds;
    } catch (ExpressionException e) {
      if (failed++ == 0) {
        firstError = stored.id() + ": " + e.getMessage();
      }
      return false;
    }
  }

  /**
   * A sentence on the records that the expression had no answer for, or null if there were none.
   */
  public @Nullable String describeErrors() {
    return failed == 0
        ? null
        : "The expression has no answer for %d of %d records, such as %s"
            .formatted(failed, evaluated + failed, firstError);
  }

  /** Whether it had an answer for no record, as happens when a field is misspelt. */
  public boolean failedForEveryRecord() {
    return failed > 0 && evaluated == 0;
  }
}
