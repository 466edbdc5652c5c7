package io.sidetrack.connect.cli.request;

import io.sidetrack.connect.cli.output.HumanFormat;
import io.sidetrack.connect.triage.request.RequestResults;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What a command would do, record by record. A dry run and a real run walk the same plan. */
public interface CommandPlan {
  /** How many records were selected. */
  int size();

  /** Visits the actions for the first few records, as a preview. */
  void forEachOfFirst(int count, Consumer<PlannedAction> visitor);

  /**
   * Visits every action, and then a refusal for each id that the operator named but that matches no
   * record.
   */
  void forEach(Consumer<PlannedAction> visitor);

  /** A phrase such as "3 records", for the question that the operator confirms. */
  default String describeRecords() {
    return HumanFormat.countWithNoun(size(), "record");
  }

  /** Advice on what to do next, which is printed after the report. */
  default List<String> advice(RequestResults outcomes) {
    return List.of();
  }

  /** Whether any record may be corrected, so that there may be {@link CorrectionWarnings}. */
  default boolean corrects() {
    return false;
  }

  /** Whether the operator has agreed in advance to the deletes that a correction makes. */
  default boolean allowsDeletes() {
    return false;
  }

  /** The topic that replays are written to, or null if they go to the connector. */
  default @Nullable String topic() {
    return null;
  }
}
