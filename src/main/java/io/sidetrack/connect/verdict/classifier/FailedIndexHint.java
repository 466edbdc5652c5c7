package io.sidetrack.connect.verdict.classifier;

import java.sql.BatchUpdateException;
import java.sql.Statement;
import java.util.List;
import java.util.OptionalInt;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Where in a batch an error points. It is a hint: the sink's batch may be only a part of the
 * window, or in another order.
 */
public final class FailedIndexHint {
  /** PostgreSQL's driver marks every entry as failed, and groups digits by the JVM's locale. */
  private static final Pattern BATCH_ENTRY =
      Pattern.compile("Batch entry (\\d{1,3}(?:[^\\d ]?\\d{3})?) ");

  private FailedIndexHint() {}

  /** The index that the error names, if it names one below {@code size}. */
  public static OptionalInt of(Throwable error, int size) {
    return new CauseChain(error)
        .all().stream()
            .mapToInt(FailedIndexHint::index)
            .filter(i -> i >= 0 && i < size)
            .findFirst();
  }

  private static int index(Throwable error) {
    if (error instanceof BatchUpdateException batch) {
      Matcher entry = BATCH_ENTRY.matcher(CauseChain.message(batch));
      return entry.lookingAt()
          ? Integer.parseInt(entry.group(1).replaceAll("\\D", ""))
          : firstFailed(batch);
    }
    return ExceptionReflection.callGetter(error, "getWriteErrors") instanceof List<?> errors
            && !errors.isEmpty()
            && ExceptionReflection.callGetter(errors.get(0), "getIndex") instanceof Integer index
        ? index
        : -1;
  }

  /** A driver either goes on and marks the failures, or stops and counts the successes. */
  private static int firstFailed(BatchUpdateException batch) {
    int[] counts = batch.getUpdateCounts();
    if (counts == null) {
      return -1;
    }
    int first = 0;
    while (first < counts.length && counts[first] != Statement.EXECUTE_FAILED) {
      first++;
    }
    boolean allMarked = first == 0 && counts.length > 1 && counts[1] == Statement.EXECUTE_FAILED;
    return allMarked ? -1 : first;
  }
}
