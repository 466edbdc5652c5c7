package io.sidetrack.connect.cli.request;

import io.sidetrack.connect.cli.output.HumanFormat;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.text.CommaLists;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Sums up the corrections of a plan that are deletes, and those that could not be checked. */
public final class CorrectionWarnings {
  private static final int IDS_SHOWN = 5;

  private final Set<RecordAddress> deletes = new LinkedHashSet<>();
  private final Map<String, Long> uncheckedByReason = new LinkedHashMap<>();

  public void add(PlannedAction planned) {
    if (planned instanceof PlannedAction.Replay replay) {
      if (replay.check().delete()) {
        deletes.add(replay.id());
      }
      String unchecked = replay.check().unchecked();
      if (unchecked != null) {
        uncheckedByReason.merge(unchecked, 1L, Long::sum);
      }
    }
  }

  public Set<RecordAddress> deletes() {
    return deletes;
  }

  /** One line for the deletes, and one for each reason why corrections are unchecked. */
  public List<String> lines() {
    List<String> lines = new ArrayList<>();
    if (!deletes.isEmpty()) {
      lines.add(
          "Warning: the correction makes %s, with which the sink may delete the key's row: %s."
              .formatted(
                  HumanFormat.countWithNoun(deletes.size(), "delete"),
                  CommaLists.joinFirst(IDS_SHOWN, List.copyOf(deletes))));
    }
    uncheckedByReason.forEach(
        (reason, count) ->
            lines.add(
                "Warning: %s unchecked. %s"
                    .formatted(
                        HumanFormat.countWithNoun(count, "correction")
                            + (count == 1 ? " is" : " are"),
                        reason)));
    return lines;
  }
}
