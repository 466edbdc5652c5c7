package io.sidetrack.connect.cli.replay;

import io.sidetrack.connect.cli.context.CommandContext;
import io.sidetrack.connect.cli.context.RecordSelection;
import io.sidetrack.connect.cli.request.CommandPlan;
import io.sidetrack.connect.cli.request.PlannedAction;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.triage.query.StoredRecord;
import io.sidetrack.connect.triage.replay.ReplayDecision;
import io.sidetrack.connect.triage.replay.ReplayPlanner;
import io.sidetrack.connect.triage.replay.ReplayRecipient;
import io.sidetrack.connect.triage.replay.SourceScan;
import io.sidetrack.connect.triage.request.RequestResult;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The plan of {@code sidetrack replay}. It asks the {@link ReplayPlanner} about each selected
 * record, and turns the decision into an action that can be previewed or carried out.
 */
public final class ReplayCommandPlan implements CommandPlan {
  private final RecordSelection selection;
  private final Set<RecordAddress> named;
  private final CommandLineCorrection correction;
  private final @Nullable SourceScan scan;
  private final @Nullable String topic;
  private final boolean allowDelete;
  private final ReplayPlanner planner;

  /**
   * How the command deals with replays that may overwrite or delete a good row.
   *
   * @param allowStale whether {@code --allow-stale} was given
   * @param scan the finished scan of the source topics for later records of the same keys; null
   *     unless {@code --scan-source} was given
   * @param allowDelete whether {@code --allow-delete} was given
   */
  public record Safeguards(boolean allowStale, @Nullable SourceScan scan, boolean allowDelete) {}

  /**
   * Creates the plan. No record is read until {@link #forEachOfFirst} or {@link #forEach} is
   * called.
   *
   * @param named the ids that the operator named. Each id that matches no record is reported.
   * @param topic the topic of {@code --to-topic}; null if the replays go to the connector
   */
  public ReplayCommandPlan(
      CommandContext context,
      RecordSelection selection,
      Set<RecordAddress> named,
      CommandLineCorrection correction,
      Safeguards safeguards,
      @Nullable String topic) {
    this.selection = selection;
    this.named = named;
    this.correction = correction;
    this.scan = safeguards.scan;
    this.allowDelete = safeguards.allowDelete;
    this.topic = topic;
    ReplayRecipient recipient =
        topic == null
            ? context.admin().requestFactory().replayRecipient()
            : ReplayRecipient.PLAIN_TOPIC;
    this.planner = ReplayPlanner.forOperator(recipient, safeguards.allowStale);
  }

  @Override
  public int size() {
    return correction.countCovered(selection.size());
  }

  @Override
  public boolean corrects() {
    return !correction.isEmpty();
  }

  @Override
  public boolean allowsDeletes() {
    return allowDelete;
  }

  @Override
  public @Nullable String topic() {
    return topic;
  }

  @Override
  public void forEachOfFirst(int count, Consumer<PlannedAction> visitor) {
    AtomicInteger wanted = new AtomicInteger(count);
    RecordSelection candidates = size() == selection.size() ? selection.first(count) : selection;
    candidates.forEach(
        stored -> {
          if (wanted.get() > 0 && visitIfCovered(stored, visitor)) {
            wanted.decrementAndGet();
          }
        });
  }

  @Override
  public void forEach(Consumer<PlannedAction> visitor) {
    Set<RecordAddress> unseen = new HashSet<>(named);
    Set<RecordAddress> outOfScope = new HashSet<>();
    selection.forEach(
        stored -> {
          if (visitIfCovered(stored, visitor)) {
            unseen.remove(stored.id());
          } else if (correction.scope() != null && named.contains(stored.id())) {
            outOfScope.add(stored.id());
          }
        });
    for (RecordAddress id : unseen) {
      visitor.accept(
          outOfScope.contains(id)
              ? PlannedAction.LeaveOut.refused(id, "The reprocessor's config does not select it")
              : PlannedAction.LeaveOut.unmatched(id));
    }
  }

  private boolean visitIfCovered(StoredRecord stored, Consumer<PlannedAction> visitor) {
    boolean covered = correction.covers(stored);
    if (covered) {
      visitor.accept(actionFor(stored));
    }
    return covered;
  }

  private PlannedAction actionFor(StoredRecord stored) {
    ReplayDecision decision = planner.plan(stored, scan, correction);
    if (decision instanceof ReplayDecision.Replay replay) {
      return new PlannedAction.Replay(stored, replay.bytes(), replay.allowStale(), replay.check());
    }
    ReplayDecision.LeftOut leftOut = (ReplayDecision.LeftOut) decision;
    // A record whose key has a later record in the source topic counts as superseded, not as
    // refused, because --scan-source asks for such records to be left out.
    RequestResult.Kind kind =
        leftOut.reason() == ReplayDecision.Reason.LATER_RECORD_IN_SOURCE
            ? RequestResult.Kind.SUPERSEDED
            : RequestResult.Kind.REFUSED;
    return new PlannedAction.LeaveOut(new RequestResult(stored.id(), kind, leftOut.explanation()));
  }
}
