package io.sidetrack.connect.simulation;

import io.sidetrack.connect.delivery.port.StateStore;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.RecordBytes;
import io.sidetrack.connect.letter.journal.JournalEntry;
import io.sidetrack.connect.letter.journal.OpenCase;
import io.sidetrack.connect.letter.record.FailedRecord;
import io.sidetrack.connect.letter.record.OperatorRequest;
import io.sidetrack.connect.letter.record.RawRecord;
import io.sidetrack.connect.letter.record.Requester;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;

/** The person on call, who knows only what is in Kafka. */
final class SimulatedOperator {
  private final Simulation sim;
  private final Map<Requester, OperatorRequest> skips = new HashMap<>();
  private int requestCount;

  SimulatedOperator(Simulation sim) {
    this.sim = sim;
  }

  /**
   * Builds a request about the case as the journal shows it now. The caller may send it later, or
   * twice.
   */
  OperatorRequest request(
      OperatorRequest.Action action,
      JournalContents.Slot slot,
      boolean correct,
      boolean allowStale) {
    OpenCase open = sim.kafka.validJournal.cases.get(slot);
    RecordAddress origin = new RecordAddress(slot.source(), open.offset());
    RecordAddress at = open.requests().addressBeforeReplay(open.at());
    FailedRecord failedRecord = sim.kafka.failedRecords.get(at);
    if (action != OperatorRequest.Action.REPLAY || failedRecord == null) {
      OperatorRequest.Action instead =
          action == OperatorRequest.Action.REPLAY ? OperatorRequest.Action.DISCARD : action;
      return OperatorRequest.discardReleaseOrSkip(
          instead, slot.slot(), at, origin, nextRequester());
    }
    return OperatorRequest.replay(
        slot.slot(), at, failedRecord, bytesOf(failedRecord, correct), allowStale, nextRequester());
  }

  /**
   * Builds a replay request for a dead letter that has no open case: an archived one, or one that
   * another tool wrote.
   */
  OperatorRequest replayWithoutCase(
      FailedRecord failedRecord, boolean correct, boolean allowStale) {
    RecordAddress at = new RecordAddress(FakeKafka.DLQ, 0, 0);
    return OperatorRequest.replay(
        OperatorRequest.NEW_CASE,
        at,
        failedRecord,
        bytesOf(failedRecord, correct),
        allowStale,
        nextRequester());
  }

  private Requester nextRequester() {
    return new Requester("ask-" + ++requestCount, "operator", "");
  }

  private RecordBytes bytesOf(FailedRecord failedRecord, boolean correct) {
    RecordBytes recordBytes = failedRecord.record().bytes();
    if (!correct) {
      return recordBytes;
    }
    RecordBytes corrected =
        new RecordBytes(
            recordBytes.key(), Simulation.bytes(FakeDatabase.CORRECTED), recordBytes.headers());
    sim.history
        .corrections
        .computeIfAbsent(failedRecord.origin(), o -> new ArrayList<>())
        .add(corrected);
    return corrected;
  }

  void send(OperatorRequest request) {
    RecordAddress origin = request.failedRecord().origin();
    if (sim.tracing()) {
      sim.trace(
          "asks %s of %s at %s, stale %s"
              .formatted(
                  request.action(), origin, request.expectedAddress(), request.allowStale()));
    }
    if (request.action() == OperatorRequest.Action.SKIP) {
      skips.put(request.failedRecord().requester(), request);
    }
    if (request.slot() == OperatorRequest.NEW_CASE
        || request.slot() >= JournalEntry.CaseEntry.REPLAY_SLOT_BASE) {
      sim.maybeDelivered.untracked(origin);
    }
    if (request.allowStale()) {
      sim.history.replayedAsStale.add(origin);
    }
    if (request.action() == OperatorRequest.Action.DISCARD) {
      sim.history.givenUp(origin);
    }
    if (sim.settings.sabotage == Sabotage.REPLAY_TO_SOURCE) {
      sim.append(origin.topicPartition(), request.failedRecord().record().bytes());
    }
    sim.kafka.writeRequest(request);
  }

  private OperatorRequest send(
      OperatorRequest.Action action, RecordAddress origin, boolean correct, boolean stale) {
    JournalContents.Slot slot = new JournalContents.Slot(origin.topicPartition(), origin.offset());
    OperatorRequest request = request(action, slot, correct, stale);
    send(request);
    return request;
  }

  OperatorRequest replay(RecordAddress origin) {
    return send(OperatorRequest.Action.REPLAY, origin, false, false);
  }

  OperatorRequest correct(RecordAddress origin) {
    return send(OperatorRequest.Action.REPLAY, origin, true, false);
  }

  OperatorRequest correctEvenIfStale(RecordAddress origin) {
    return send(OperatorRequest.Action.REPLAY, origin, true, true);
  }

  OperatorRequest discard(RecordAddress origin) {
    return send(OperatorRequest.Action.DISCARD, origin, false, false);
  }

  OperatorRequest release(RecordAddress origin) {
    return send(OperatorRequest.Action.RELEASE, origin, false, false);
  }

  /** Sends a withdrawal, a discard or a release in place of a request that was sent earlier. */
  OperatorRequest endRequest(OperatorRequest.Action action, OperatorRequest earlier) {
    Requester asker = earlier.failedRecord().requester();
    long offset =
        sim.kafka.requests.entrySet().stream()
            .filter(each -> asker.equals(each.getValue().failedRecord().requester()))
            .findFirst()
            .orElseThrow()
            .getKey();
    long slot =
        earlier.slot() == OperatorRequest.NEW_CASE
            ? JournalEntry.CaseEntry.REPLAY_SLOT_BASE + offset
            : earlier.slot();
    OperatorRequest request =
        OperatorRequest.discardReleaseOrSkip(
                action,
                slot,
                earlier.expectedAddress(),
                earlier.failedRecord().origin(),
                nextRequester())
            .replacing(new RecordAddress(FakeKafka.RETRY_1, 0, offset));
    send(request);
    return request;
  }

  /** Skips a held record, or the case at its offset. */
  void skip(RecordAddress origin) {
    send(OperatorRequest.skip(origin, nextRequester()));
  }

  void skipCause(TopicPartition partition, String fingerprint) {
    send(OperatorRequest.skipCause(partition, fingerprint, nextRequester()));
  }

  /** Whether a skip request caused this dead letter, and named its record or its cause. */
  boolean askedToSkip(FailedRecord failedRecord) {
    OperatorRequest skip = skips.get(failedRecord.requester());
    return skip != null
        && (skip.causeFingerprint() == null
            ? skip.failedRecord().origin().equals(failedRecord.origin())
            : skip.causeFingerprint().equals(failedRecord.failure().fingerprint()));
  }

  /** Stops the connector and moves its offset back. */
  void rewind(TopicPartition partition, long offset) {
    sim.stopConnector();
    sim.history.rewound(partition, offset);
    sim.commit(partition, new StateStore.Commit(offset, ""));
  }

  /**
   * Stops the connector, and runs the sink without Sidetrack over the rest of the partition. The
   * records that the sink refuses are given up.
   */
  void runUnwrapped(TopicPartition partition) {
    sim.stopConnector();
    sim.trace("runs unwrapped");
    long from = sim.kafka.committed(partition);
    for (RawRecord record : sim.kafka.sources.get(partition).tailMap(from).values()) {
      FakeDatabase database = sim.database;
      if (database.conversionError(record) == null
          && database.kindOf(record) != RecordKind.FILTERED
          && database.writeError(record) == null) {
        sim.recordSinkWrite(record, null);
        sim.history.confirmed(record.origin());
      } else {
        sim.history.givenUp(record.origin());
      }
    }
    sim.maybeDelivered.leftAt(partition, sim.end(partition));
    sim.history.gap(partition, sim.end(partition));
    sim.commit(partition, new StateStore.Commit(sim.end(partition), ""));
  }
}
