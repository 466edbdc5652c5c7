package io.sidetrack.connect.triage.query;

import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.RecordBytes;
import io.sidetrack.connect.letter.event.Event;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/**
 * Finds the originals of replayed records through their histories. Release 0.1.0 neither marked an
 * edited record nor kept a later release's mark. Without this, a restore would take such an edit
 * for the original, and send the edit again.
 */
public final class UnmarkedEdits implements UnaryOperator<StoredRecord> {
  private final Map<RecordAddress, RecordAddress> addressesById = new HashMap<>();
  private final Map<RecordAddress, RecordBytes> originalsById = new HashMap<>();

  /** Reads the originals of those of the cases that have been replayed, and are not marked. */
  public UnmarkedEdits(
      StoredRecordReader reader,
      List<CaseSummary> cases,
      Function<Set<RecordAddress>, Map<RecordAddress, List<Event>>> readHistories) {
    List<RecordAddress> replayed = new ArrayList<>();
    reader.read(
        cases,
        stored -> {
          if (mayBeEdited(stored)) {
            replayed.add(stored.id());
          }
        });
    if (replayed.isEmpty()) {
      return;
    }
    readHistories
        .apply(Set.copyOf(replayed))
        .forEach(
            (id, history) ->
                RecordVersions.findOriginal(history).ifPresent(at -> addressesById.put(id, at)));
    reader.readAt(
        List.copyOf(addressesById.values()),
        null,
        stored -> {
          if (stored.location().equals(addressesById.get(stored.id()))) {
            originalsById.put(stored.id(), stored.record().bytes());
          }
        });
  }

  private static boolean mayBeEdited(StoredRecord stored) {
    return stored.failedRecord().replays() > 0 && !stored.isEdited();
  }

  /** Marks the record as edited, unless it is known to have its original's bytes. */
  @Override
  public StoredRecord apply(StoredRecord stored) {
    RecordAddress at = addressesById.get(stored.id());
    RecordBytes original = originalsById.get(stored.id());
    boolean same = original != null && original.hasSameContent(stored.record().bytes());
    return at == null || same || !mayBeEdited(stored) ? stored : stored.asEditOf(at, original);
  }
}
