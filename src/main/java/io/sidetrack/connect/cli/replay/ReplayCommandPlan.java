package io.sidetrack.connect.cli.replay;

import io.sidetrack.connect.cli.context.CommandContext;
import io.sidetrack.connect.cli.context.RecordSelection;
import io.sidetrack.connect.cli.request.CommandPlan;
import io.sidetrack.connect.cli.request.PlannedAction;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.triage.query.StoredRecord;
import io.sidetrack.connect.triage.replay.OvertakenScanner;
import io.sidetrack.connect.triage.request.RequestFactory;
import io.sidetrack.connect.triage.request.RequestResult;
import java.util.HashSet;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.kafka.connect.errors.DataException;
import org.jspecify.annotations.Nullable;

/** Decides, for each selected record, whether it is replayed and with which bytes. */
public final class ReplayCommandPlan implements CommandPlan {
  private final RecordSelection selection;
  private final Set<RecordAddress> named;
  private final CommandLineCorrection correction;
  private final Staleness staleness;
  private final @Nullable String topic;
  private final @Nullable RequestFactory requests;

  /** What the operator allows, and what the source topic shows if it was read. */
  public record Staleness(boolean allowed, @Nullable OvertakenScanner scan) {}

  public ReplayCommandPlan(
      CommandContext context,
      RecordSelection selection,
      Set<RecordAddress> named,
      CommandLineCorrection correction,
      Staleness staleness,
      @Nullable String topic) {
    this.selection = selection;
    this.named = named;
    this.correction = correction;
    this.staleness = staleness;
    this.topic = topic;
    this.requests = topic == null ? context.admin().requestFactory() : null;
  }

  @Override
  public int size() {
    EditedRecords edits = correction.edits();
    return edits == null ? selection.size() : Math.min(selection.size(), edits.size());
  }

  @Override
  public @Nullable String topic() {
    return topic;
  }

  @Override
  public void sample(int count, Consumer<PlannedAction> visitor) {
    selection.first(count).forEach(stored -> visit(stored, visitor));
  }

  @Override
  public void forEach(Consumer<PlannedAction> visitor) {
    Set<RecordAddress> unseen = new HashSet<>(named);
    selection.forEach(
        stored -> {
          if (visit(stored, visitor)) {
            unseen.remove(stored.id());
          }
        });
    unseen.forEach(id -> visitor.accept(PlannedAction.LeaveOut.unmatched(id)));
  }

  private boolean visit(StoredRecord stored, Consumer<PlannedAction> visitor) {
    boolean covered = correction.covers(stored);
    if (covered) {
      visitor.accept(stepFor(stored));
    }
    return covered;
  }

  private PlannedAction stepFor(StoredRecord stored) {
    boolean allowStale = staleness.allowed;
    OvertakenScanner scan = stored.openCase() == null ? staleness.scan : null;
    if (scan != null && stored.copyStatus() == StoredRecord.CopyStatus.CURRENT) {
      String doubt = scan.objection(stored);
      if (doubt != null && scan.isOvertaken(stored)) {
        return new PlannedAction.LeaveOut(
            new RequestResult(stored.id(), RequestResult.Kind.SUPERSEDED, doubt));
      }
      if (doubt != null && !allowStale) {
        return PlannedAction.LeaveOut.refused(stored.id(), doubt);
      }
      allowStale = true;
    }
    String objection =
        requests == null
            ? stored.replayRefusalReason(allowStale)
            : requests.replayRefusalReason(stored, allowStale);
    if (objection != null) {
      return PlannedAction.LeaveOut.refused(stored.id(), objection);
    }
    try {
      return new PlannedAction.Replay(stored, correction.apply(stored), allowStale);
    } catch (DataException e) {
      return PlannedAction.LeaveOut.refused(stored.id(), String.valueOf(e.getMessage()));
    }
  }
}
