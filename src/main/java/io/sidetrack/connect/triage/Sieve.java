package io.sidetrack.connect.triage;

import io.sidetrack.connect.expression.ExpressionException;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A filter at work on many records. Dead letters are odd by nature, so a record for which the
 * expression has no answer is left out and counted, and does not end the search.
 */
public final class Sieve implements Predicate<Item> {
  private final Filter filter;
  private final Codecs codecs;
  private long answered;
  private long unanswered;
  private String firstDoubt = "";

  public Sieve(Filter filter, Codecs codecs) {
    this.filter = filter;
    this.codecs = codecs;
  }

  public Filter filter() {
    return filter;
  }

  @Override
  public boolean test(Item item) {
    if (!filter.admits(item, codecs)) {
      return false;
    }
    try {
      boolean holds = filter.holds(item, codecs);
      answered++;
      return holds;
    } catch (ExpressionException e) {
      if (unanswered++ == 0) {
        firstDoubt = item.id() + ": " + e.getMessage();
      }
      return false;
    }
  }

  /**
   * A sentence on the records that the expression had no answer for, or null if there were none.
   */
  public @Nullable String doubt() {
    return unanswered == 0
        ? null
        : "The expression has no answer for %d of %d records, such as %s"
            .formatted(unanswered, answered + unanswered, firstDoubt);
  }

  /** Whether it had an answer for no record, as happens when a field is misspelt. */
  public boolean baffled() {
    return unanswered > 0 && answered == 0;
  }
}
