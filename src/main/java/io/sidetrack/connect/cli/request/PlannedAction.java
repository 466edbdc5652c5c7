package io.sidetrack.connect.cli.request;

import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.RecordBytes;
import io.sidetrack.connect.letter.record.OperatorRequest;
import io.sidetrack.connect.triage.codec.CorrectionCheck;
import io.sidetrack.connect.triage.query.CaseSummary;
import io.sidetrack.connect.triage.query.StoredRecord;
import io.sidetrack.connect.triage.request.RequestResult;
import io.sidetrack.connect.triage.request.SkipTargets;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a command has decided about one record, or about a cause. */
public sealed interface PlannedAction {
  /** The record's id; null if the action is about a cause. */
  @Nullable RecordAddress id();

  /**
   * Splits this action into one action for each record, for a preview. Only a skip of a cause is
   * split; any other action is returned as it is.
   */
  default List<? extends PlannedAction> splitByRecord() {
    return List.of(this);
  }

  /** A request to discard or release an open case. */
  record DiscardOrRelease(OperatorRequest.Action action, CaseSummary openCase)
      implements PlannedAction {
    @Override
    public RecordAddress id() {
      return openCase.id();
    }
  }

  /** A replay that the planner has approved, with the bytes to deliver. */
  record Replay(StoredRecord item, RecordBytes bytes, boolean allowStale, CorrectionCheck check)
      implements PlannedAction {
    public Replay(StoredRecord item, RecordBytes bytes, boolean allowStale) {
      this(item, bytes, allowStale, CorrectionCheck.NO_WARNINGS);
    }

    @Override
    public RecordAddress id() {
      return item.id();
    }
  }

  /** A skip request for a held record or a retrying case. */
  record SkipRecord(RecordAddress id) implements PlannedAction {}

  /**
   * A skip of a whole cause. It applies to each record that fails with that cause when it is tried
   * alone.
   */
  record SkipCause(SkipTargets.Cause cause) implements PlannedAction {
    @Override
    public @Nullable RecordAddress id() {
      return null;
    }

    @Override
    public List<SkipRecord> splitByRecord() {
      return cause.records().stream().map(SkipRecord::new).toList();
    }

    /** A phrase for the records that the skip applies to. */
    String describeRecords() {
      return "each record of %s that fails alone with cause %s"
          .formatted(String.join(", ", cause.topics()), cause.fingerprint());
    }
  }

  /** The record is left out. No request is sent, so the result is already known. */
  record LeaveOut(RequestResult result) implements PlannedAction {
    public static LeaveOut unmatched(RecordAddress id) {
      return refused(id, "Nothing matches this id: its case may have closed");
    }

    public static LeaveOut refused(RecordAddress id, String why) {
      return new LeaveOut(new RequestResult(id, RequestResult.Kind.REFUSED, why));
    }

    @Override
    public @Nullable RecordAddress id() {
      return result.id();
    }
  }
}
