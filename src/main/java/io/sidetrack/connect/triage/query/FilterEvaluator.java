package io.sidetrack.connect.triage.query;

import io.sidetrack.connect.expression.Expression;
import io.sidetrack.connect.expression.ExpressionException;
import io.sidetrack.connect.expression.RecordVariables;
import io.sidetrack.connect.expression.TypeMismatchFinder;
import io.sidetrack.connect.text.Quoting;
import io.sidetrack.connect.triage.codec.RecordCodecs;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Applies a {@link RecordFilter} to many records, and counts those for which its expression cannot
 * be evaluated. Dead letters are often malformed, so such a record is left out and does not end the
 * search. The class is not thread-safe.
 */
public final class FilterEvaluator implements Predicate<StoredRecord> {
  private static final Logger log = LoggerFactory.getLogger(FilterEvaluator.class);
  private final RecordFilter filter;
  private final RecordCodecs codecs;
  private final @Nullable TypeMismatchFinder mismatches;
  private BlockingCauses blocking = BlockingCauses.NONE;
  private long evaluated;
  private long failed;
  private String firstError = "";

  public FilterEvaluator(RecordFilter filter, RecordCodecs codecs) {
    this.filter = filter;
    this.codecs = codecs;
    Expression where = filter.where();
    mismatches = where == null ? null : new TypeMismatchFinder(where);
  }

  public RecordFilter filter() {
    return filter;
  }

  /**
   * The open cases that meet the criteria that need no bytes, oldest first. If the filter
   * {@linkplain RecordFilter#needsBytes needs bytes}, each must still pass {@link #test}.
   */
  public List<CaseSummary> selectCandidates(JournalView journal) {
    return selectCandidates(journal.cases(), journal.connector().description().ordering());
  }

  List<CaseSummary> selectCandidates(List<CaseSummary> cases, String ordering) {
    if (filter.includesCasesBehindCause()) {
      blocking = BlockingCauses.of(cases, ordering);
    }
    return cases.stream().filter(c -> filter.matchesJournalFields(c, blocking)).toList();
  }

  @Override
  public boolean test(StoredRecord stored) {
    if (!filter.matchesAllButExpression(stored, codecs, blocking)) {
      return false;
    }
    Expression where = filter.where();
    if (where == null || mismatches == null) {
      return true;
    }
    RecordVariables variables = RecordFilter.bindingsOf(stored, codecs);
    mismatches.observe(variables);
    try {
      boolean matches = where.test(variables);
      evaluated++;
      return matches;
    } catch (ExpressionException e) {
      log.debug(
          "Leaving out {}: the filter's expression cannot be evaluated for it",
          Quoting.forLog(stored.id()));
      if (failed++ == 0) {
        firstError = stored.id() + ": " + e.getMessage();
      }
      return false;
    }
  }

  /**
   * A sentence about the records for which the expression could not be evaluated, or null if there
   * were none. It includes an error message, which may quote a record.
   */
  public @Nullable String describeErrors() {
    return failed == 0
        ? null
        : "The expression has no answer for %d of %d records, such as %s"
            .formatted(failed, evaluated + failed, firstError);
  }

  /**
   * Says what to type instead, for each comparison in the expression whose two sides had different
   * types in every record, such as {@code key == 17} where keys are text.
   */
  public List<String> hints() {
    return mismatches == null ? List.of() : mismatches.hints();
  }

  /**
   * Whether the expression failed for every record that it was tried on, as happens when a field
   * name is misspelt.
   */
  public boolean failedForEveryRecord() {
    return failed > 0 && evaluated == 0;
  }
}
