package io.sidetrack.connect.simulation;

import io.sidetrack.connect.delivery.port.StateStore;
import io.sidetrack.connect.letter.Address;
import io.sidetrack.connect.letter.Asker;
import io.sidetrack.connect.letter.Letter;
import io.sidetrack.connect.letter.OpenCase;
import io.sidetrack.connect.letter.RawRecord;
import io.sidetrack.connect.letter.Request;
import io.sidetrack.connect.letter.Wire;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;

/** The person on call, who sees only what Kafka holds. */
final class Operator {
  private final World sim;
  private final Map<Asker, Request> skips = new HashMap<>();
  private int requestCount;

  Operator(World sim) {
    this.sim = sim;
  }

  /** A request about the case as the journal shows it now. It may be sent later, or twice. */
  Request request(Request.Action action, Ledger.Slot slot, boolean correct, boolean allowStale) {
    OpenCase open = sim.kafka.validJournal.cases.get(slot);
    Address origin = new Address(slot.source(), open.offset());
    Letter failedRecord = sim.kafka.failedRecords.get(open.at());
    if (action != Request.Action.REPLAY || failedRecord == null) {
      Request.Action instead = action == Request.Action.REPLAY ? Request.Action.DISCARD : action;
      return Request.withoutBytes(instead, slot.slot(), open.at(), origin, nextRequester());
    }
    return Request.replay(
        slot.slot(),
        open.at(),
        failedRecord,
        bytesOf(failedRecord, correct),
        allowStale,
        nextRequester());
  }

  /** A replay of a letter that has no case: an archived one, or one that another tool wrote. */
  Request replayWithoutCase(Letter failedRecord, boolean correct, boolean allowStale) {
    Address at = new Address(FakeKafka.DLQ, 0, 0);
    return Request.replay(
        Request.NEW_CASE,
        at,
        failedRecord,
        bytesOf(failedRecord, correct),
        allowStale,
        nextRequester());
  }

  private Asker nextRequester() {
    return new Asker("ask-" + ++requestCount, "operator", "");
  }

  private Wire bytesOf(Letter failedRecord, boolean correct) {
    Wire recordBytes = failedRecord.record().bytes();
    if (!correct) {
      return recordBytes;
    }
    Wire corrected =
        new Wire(recordBytes.key(), World.bytes(Database.CORRECTED), recordBytes.headers());
    sim.history
        .corrections
        .computeIfAbsent(failedRecord.origin(), o -> new ArrayList<>())
        .add(corrected);
    return corrected;
  }

  void send(Request request) {
    Address origin = request.failedRecord().origin();
    if (sim.tracing()) {
      sim.trace(
          "asks %s of %s at %s, stale %s"
              .formatted(
                  request.action(), origin, request.expectedAddress(), request.allowStale()));
    }
    if (request.action() == Request.Action.SKIP) {
      skips.put(request.failedRecord().requester(), request);
    }
    if (request.allowStale()) {
      sim.history.replayedAsStale.add(origin);
    }
    if (request.action() == Request.Action.DISCARD) {
      sim.history.givenUp(origin);
    }
    if (sim.settings.sabotage == Sabotage.REPLAY_TO_SOURCE) {
      sim.append(origin.topicPartition(), request.failedRecord().record().bytes());
    }
    sim.kafka.writeRequest(request);
  }

  private Request send(Request.Action action, Address origin, boolean correct, boolean stale) {
    Ledger.Slot slot = new Ledger.Slot(origin.topicPartition(), origin.offset());
    Request request = request(action, slot, correct, stale);
    send(request);
    return request;
  }

  Request replay(Address origin) {
    return send(Request.Action.REPLAY, origin, false, false);
  }

  Request correct(Address origin) {
    return send(Request.Action.REPLAY, origin, true, false);
  }

  Request correctEvenIfStale(Address origin) {
    return send(Request.Action.REPLAY, origin, true, true);
  }

  Request discard(Address origin) {
    return send(Request.Action.DISCARD, origin, false, false);
  }

  Request release(Address origin) {
    return send(Request.Action.RELEASE, origin, false, false);
  }

  /** Skips a held record, or the case at its offset. */
  void skip(Address origin) {
    send(Request.skip(origin, nextRequester()));
  }

  void skipCause(TopicPartition partition, String fingerprint) {
    send(Request.skipCause(partition, fingerprint, nextRequester()));
  }

  /** Whether the letter answers a skip request, and is of the record or the cause that it named. */
  boolean askedToSkip(Letter failedRecord) {
    Request skip = skips.get(failedRecord.requester());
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

  /** Stops the connector, and lets the plain sink take what it can of the partition's rest. */
  void runUnwrapped(TopicPartition partition) {
    sim.stopConnector();
    sim.trace("runs unwrapped");
    long from = sim.kafka.committed(partition);
    for (RawRecord record : sim.kafka.sources.get(partition).tailMap(from).values()) {
      Database database = sim.database;
      if (database.conversionError(record) == null
          && database.kindOf(record) != Nature.FILTERED
          && database.writeError(record) == null) {
        sim.recordSinkWrite(record, null);
        sim.history.confirmed(record.origin());
      } else {
        sim.history.givenUp(record.origin());
      }
    }
    sim.history.gap(partition, sim.end(partition));
    sim.commit(partition, new StateStore.Commit(sim.end(partition), ""));
  }
}
