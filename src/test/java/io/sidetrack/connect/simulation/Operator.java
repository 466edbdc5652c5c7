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
  private final World world;
  private final Map<Asker, Request> skips = new HashMap<>();
  private int asked;

  Operator(World world) {
    this.world = world;
  }

  /** A request about the case as the journal shows it now. It may be sent later, or twice. */
  Request request(Request.Action action, Ledger.Slot slot, boolean correct, boolean allowStale) {
    OpenCase open = world.kafka.truth.cases.get(slot);
    Address origin = new Address(slot.source(), open.offset());
    Letter letter = world.kafka.letters.get(open.at());
    if (action != Request.Action.REPLAY || letter == null) {
      Request.Action instead = action == Request.Action.REPLAY ? Request.Action.DISCARD : action;
      return Request.of(instead, slot.slot(), open.at(), origin, asker());
    }
    return Request.replay(
        slot.slot(), open.at(), letter, bytesOf(letter, correct), allowStale, asker());
  }

  /** A replay of a letter that has no case: an archived one, or one that another tool wrote. */
  Request adoption(Letter letter, boolean correct, boolean allowStale) {
    Address at = new Address(FakeKafka.DLQ, 0, 0);
    return Request.replay(
        Request.NEW_CASE, at, letter, bytesOf(letter, correct), allowStale, asker());
  }

  private Asker asker() {
    return new Asker("ask-" + ++asked, "operator", "");
  }

  private Wire bytesOf(Letter letter, boolean correct) {
    Wire wire = letter.record().wire();
    if (!correct) {
      return wire;
    }
    Wire corrected = new Wire(wire.key(), World.bytes(Database.CORRECTED), wire.headers());
    world
        .history
        .corrections
        .computeIfAbsent(letter.origin(), o -> new ArrayList<>())
        .add(corrected);
    return corrected;
  }

  void send(Request request) {
    Address origin = request.letter().origin();
    if (world.tracing()) {
      world.trace(
          "asks %s of %s at %s, stale %s"
              .formatted(request.action(), origin, request.answers(), request.allowStale()));
    }
    if (request.action() == Request.Action.SKIP) {
      skips.put(request.letter().asker(), request);
    }
    if (request.allowStale()) {
      world.history.stale.add(origin);
    }
    if (request.action() == Request.Action.DISCARD) {
      world.history.givenUp(origin);
    }
    if (world.settings.sabotage == Sabotage.REPLAY_TO_SOURCE) {
      world.append(origin.topicPartition(), request.letter().record().wire());
    }
    world.kafka.ask(request);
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
    send(Request.skip(origin, asker()));
  }

  void skipCause(TopicPartition partition, String fingerprint) {
    send(Request.skipCause(partition, fingerprint, asker()));
  }

  /** Whether the letter answers a skip request, and is of the record or the cause that it named. */
  boolean askedToSkip(Letter letter) {
    Request skip = skips.get(letter.asker());
    return skip != null
        && (skip.cause() == null
            ? skip.letter().origin().equals(letter.origin())
            : skip.cause().equals(letter.failure().fingerprint()));
  }

  /** Stops the connector and moves its offset back. */
  void rewind(TopicPartition partition, long offset) {
    world.stop();
    world.history.rewound(partition, offset);
    world.commit(partition, new StateStore.Commit(offset, ""));
  }

  /** Stops the connector, and lets the plain sink take what it can of the partition's rest. */
  void runUnwrapped(TopicPartition partition) {
    world.stop();
    world.trace("runs unwrapped");
    long from = world.kafka.committed(partition);
    for (RawRecord record : world.kafka.sources.get(partition).tailMap(from).values()) {
      Database database = world.database;
      if (database.conversionError(record) == null
          && database.natureOf(record) != Nature.FILTERED
          && database.writeError(record) == null) {
        world.write(record, null);
        world.history.confirmed(record.origin());
      } else {
        world.history.givenUp(record.origin());
      }
    }
    world.history.gap(partition, world.end(partition));
    world.commit(partition, new StateStore.Commit(world.end(partition), ""));
  }
}
