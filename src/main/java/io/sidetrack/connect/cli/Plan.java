package io.sidetrack.connect.cli;

import io.sidetrack.connect.triage.Outcomes;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What a command would do, record by record. The dry run and the real one walk the same steps. */
interface Plan {
  /** How many records were selected. */
  int size();

  /** The steps for the first few records. */
  void sample(int count, Consumer<Step> visitor);

  /** Every step, then a refusal for each id that was named and not found. */
  void forEach(Consumer<Step> visitor);

  /** What is to be acted on, for the question that a person confirms. */
  default String subject() {
    return Words.count(size(), "record");
  }

  /** Lines that follow the report, on what to do next. */
  default List<String> advice(Outcomes outcomes) {
    return List.of();
  }

  /** The topic that replays are written to, or null if they go to the connector. */
  default @Nullable String topic() {
    return null;
  }
}
