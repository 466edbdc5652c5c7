package io.sidetrack.connect.cli;

import io.sidetrack.connect.letter.Address;
import io.sidetrack.connect.triage.Item;
import io.sidetrack.connect.triage.Outcome;
import io.sidetrack.connect.triage.Requests;
import io.sidetrack.connect.triage.SourceScan;
import java.util.HashSet;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.kafka.connect.errors.DataException;
import org.jspecify.annotations.Nullable;

/** Decides, for each selected record, whether it is replayed and with which bytes. */
final class ReplayPlan implements Plan {
  private final Selection selection;
  private final Set<Address> named;
  private final Correction correction;
  private final Staleness staleness;
  private final @Nullable String topic;
  private final @Nullable Requests requests;

  /** What the operator allows, and what the source topic shows if it was read. */
  record Staleness(boolean allowed, @Nullable SourceScan scan) {}

  ReplayPlan(
      Site context,
      Selection selection,
      Set<Address> named,
      Correction correction,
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
    Edits edits = correction.edits();
    return edits == null ? selection.size() : Math.min(selection.size(), edits.size());
  }

  @Override
  public @Nullable String topic() {
    return topic;
  }

  @Override
  public void sample(int count, Consumer<Step> visitor) {
    selection.first(count).forEach(stored -> visit(stored, visitor));
  }

  @Override
  public void forEach(Consumer<Step> visitor) {
    Set<Address> unseen = new HashSet<>(named);
    selection.forEach(
        stored -> {
          if (visit(stored, visitor)) {
            unseen.remove(stored.id());
          }
        });
    unseen.forEach(id -> visitor.accept(Step.Skip.unmatched(id)));
  }

  private boolean visit(Item stored, Consumer<Step> visitor) {
    boolean covered = correction.covers(stored);
    if (covered) {
      visitor.accept(stepFor(stored));
    }
    return covered;
  }

  private Step stepFor(Item stored) {
    boolean allowStale = staleness.allowed;
    SourceScan scan = stored.openCase() == null ? staleness.scan : null;
    if (scan != null && stored.copyStatus() == Item.Copy.CURRENT) {
      String doubt = scan.objection(stored);
      if (doubt != null && scan.isOvertaken(stored)) {
        return new Step.Skip(new Outcome(stored.id(), Outcome.Kind.SUPERSEDED, doubt));
      }
      if (doubt != null && !allowStale) {
        return Step.Skip.refused(stored.id(), doubt);
      }
      allowStale = true;
    }
    String objection =
        requests == null
            ? stored.replayRefusalReason(allowStale)
            : requests.replayRefusalReason(stored, allowStale);
    if (objection != null) {
      return Step.Skip.refused(stored.id(), objection);
    }
    try {
      return new Step.Replay(stored, correction.apply(stored), allowStale);
    } catch (DataException e) {
      return Step.Skip.refused(stored.id(), String.valueOf(e.getMessage()));
    }
  }
}
