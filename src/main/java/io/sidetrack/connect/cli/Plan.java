package io.sidetrack.connect.cli;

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

  /** The topic that replays are written to, or null if they go to the connector. */
  default @Nullable String topic() {
    return null;
  }
}
