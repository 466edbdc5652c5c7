package io.sidetrack.connect.cli.request;

import io.sidetrack.connect.cli.output.HumanFormat;
import io.sidetrack.connect.triage.request.RequestResults;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What a command would do, record by record. The dry run and the real one walk the same steps. */
public interface CommandPlan {
  /** How many records were selected. */
  int size();

  /** The steps for the first few records. */
  void sample(int count, Consumer<PlannedAction> visitor);

  /** Every step, then a refusal for each id that was named and not found. */
  void forEach(Consumer<PlannedAction> visitor);

  /** What is to be acted on, for the question that a person confirms. */
  default String subject() {
    return HumanFormat.count(size(), "record");
  }

  /** Lines that follow the report, on what to do next. */
  default List<String> advice(RequestResults outcomes) {
    return List.of();
  }

  /** The topic that replays are written to, or null if they go to the connector. */
  default @Nullable String topic() {
    return null;
  }
}
