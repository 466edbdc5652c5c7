package io.sidetrack.connect.cli.request;

import io.sidetrack.connect.letter.RecordAddress;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Stands between a plan and its sending. A correction that makes a delete is refused, unless the
 * operator has allowed all deletes or has confirmed this one.
 */
public final class DeleteGuard {
  private static final Logger log = LoggerFactory.getLogger(DeleteGuard.class);

  private final CommandPlan plan;
  private final Set<RecordAddress> confirmed = new HashSet<>();
  private final CorrectionWarnings sent = new CorrectionWarnings();

  public DeleteGuard(CommandPlan plan) {
    this.plan = plan;
  }

  /** Runs every correction and sends nothing, because a preview shows only the first few. */
  public CorrectionWarnings findWarnings() {
    CorrectionWarnings warnings = new CorrectionWarnings();
    if (plan.corrects()) {
      plan.forEach(warnings::add);
    }
    return warnings;
  }

  public void allow(Set<RecordAddress> deletes) {
    confirmed.addAll(deletes);
  }

  /** The warnings about the actions that {@link #forEach} has passed on. */
  public List<String> warningsAboutSent() {
    return sent.lines();
  }

  /** Visits the plan's actions, with a refusal in place of each delete that is not allowed. */
  public void forEach(Consumer<PlannedAction> visitor) {
    plan.forEach(planned -> visitor.andThen(sent::add).accept(guard(planned)));
  }

  private PlannedAction guard(PlannedAction planned) {
    if (planned instanceof PlannedAction.Replay replay
        && replay.check().delete()
        && !plan.allowsDeletes()
        && !confirmed.contains(replay.id())) {
      log.debug("Not sending the correction of {}: it is an unconfirmed delete", replay.id());
      return PlannedAction.LeaveOut.refused(
          replay.id(),
          "The correction makes it a delete, with which the sink may delete the key's row: that needs --allow-delete");
    }
    return planned;
  }
}
