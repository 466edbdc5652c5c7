package io.sidetrack.connect.cli.replay;

import io.sidetrack.connect.cli.context.RecordSelection;
import io.sidetrack.connect.cli.io.BadInputException;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.triage.codec.RecordCodecs;
import io.sidetrack.connect.triage.query.FilterEvaluator;
import io.sidetrack.connect.triage.query.StoredRecord;
import io.sidetrack.connect.triage.replay.DeadLetterOwnership;
import io.sidetrack.connect.triage.replay.StartingPoint;
import java.util.HashSet;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.kafka.connect.errors.DataException;

/**
 * Those of a command's records that a reprocessor's config selects too. The file can only narrow
 * the command's filters, and they can only narrow the file.
 */
public final class RepairScope {
  private final Set<RecordAddress> locations = new HashSet<>();

  /**
   * Reads the selected records once.
   *
   * @param notes receives what the file leaves out
   */
  public RepairScope(
      RepairFile file,
      RecordSelection selection,
      StartingPoint start,
      RecordCodecs codecs,
      Consumer<String> notes) {
    FilterEvaluator evaluator = new FilterEvaluator(file.where(), codecs);
    selection.forEach(
        stored -> {
          if (!DeadLetterOwnership.isAnothers(stored, file.originConnector())
              && matches(evaluator, start, stored)) {
            locations.add(stored.location());
          }
        });
    String errors = evaluator.describeErrors();
    if (errors != null && evaluator.failedForEveryRecord()) {
      throw new BadInputException("reprocess.where: " + errors);
    } else if (errors != null) {
      notes.accept("reprocess.where: " + errors + " They are left out.");
    }
    if (size() < selection.size()) {
      notes.accept(
          "The reprocessor's config selects %d of the %d records. The rest are left alone."
              .formatted(size(), selection.size()));
    }
  }

  /** The condition is about the bytes that the rules will get. */
  private static boolean matches(FilterEvaluator where, StartingPoint start, StoredRecord stored) {
    StoredRecord base;
    try {
      base = start.recordOf(stored);
    } catch (DataException originalIsGone) {
      // The record stays in, so that the plan refuses it and says why.
      return true;
    }
    return where.test(base);
  }

  boolean contains(StoredRecord stored) {
    return locations.contains(stored.location());
  }

  int size() {
    return locations.size();
  }
}
