package io.sidetrack.connect.console;

import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.letter.record.Requester;
import io.sidetrack.connect.triage.codec.FieldChange;
import io.sidetrack.connect.triage.codec.RecordCodecs;
import io.sidetrack.connect.triage.query.RecordVersions;
import io.sidetrack.connect.triage.query.StoredRecord;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A record's {@link RecordVersions}, decoded for its page.
 *
 * @param original null if Kafka no longer holds it
 * @param edits oldest first
 */
record VersionsView(@Nullable RecordView original, List<EditView> edits) {

  /**
   * One correction.
   *
   * @param outcome null while the correction is pending
   * @param changes the differences from the original; null if Kafka no longer holds both
   */
  record EditView(
      long time, Requester asker, @Nullable Event outcome, @Nullable List<FieldChange> changes) {}

  static VersionsView of(RecordVersions versions, RecordCodecs codecs) {
    StoredRecord original = versions.original();
    return new VersionsView(
        original == null ? null : RecordView.of(original.failedRecord(), codecs),
        versions.edits().stream()
            .map(
                edit ->
                    new EditView(
                        edit.time(),
                        edit.asker(),
                        edit.outcome(),
                        versions.diffAgainstOriginal(edit, codecs)))
            .toList());
  }
}
