package io.sidetrack.connect.cli.fleet;

import io.sidetrack.connect.verdict.SecretRedactor;
import java.util.Locale;
import java.util.Set;

/**
 * One row of the closing table.
 *
 * @param detail sentences for the user. They can quote an error of Connect's or of the sink's, so
 *     the secrets of the old and the new config are taken out.
 */
record ConnectorResult(ConnectorPlan plan, Outcome outcome, String detail) {
  enum Outcome {
    /** The connector would be changed with {@code --apply}. */
    PLANNED,
    CHANGED,
    SKIPPED,
    /** A check failed, and the connector was left as it was. */
    REFUSED,
    /** The change failed, and the old config is back. */
    ROLLED_BACK,
    /** The change could neither be finished nor undone. A later run goes on with it. */
    UNFINISHED,
    /** The run ended before this connector's turn. */
    NOT_TRIED;

    boolean needsAttention() {
      return this != PLANNED && this != CHANGED && this != SKIPPED;
    }

    /** The outcome's word in the table and in the JSON. */
    String label(Direction direction) {
      return switch (this) {
        case PLANNED -> "would-" + direction;
        case CHANGED -> direction.pastTense();
        default -> name().toLowerCase(Locale.ROOT).replace('_', '-');
      };
    }
  }

  ConnectorResult {
    detail = new SecretRedactor(plan.oldConfig(), Set.of()).redact(detail);
    detail = new SecretRedactor(plan.change().config(), Set.of()).redact(detail).strip();
  }

  /** The row of a plan that has not been carried out. */
  static ConnectorResult of(ConnectorPlan plan) {
    Outcome outcome =
        switch (plan.action()) {
          case CHANGE -> Outcome.PLANNED;
          case SKIP -> Outcome.SKIPPED;
          case REFUSE -> Outcome.REFUSED;
        };
    return new ConnectorResult(plan, outcome, plan.detail());
  }
}
