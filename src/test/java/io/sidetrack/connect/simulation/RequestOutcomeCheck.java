package io.sidetrack.connect.simulation;

import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.letter.record.OperatorRequest;
import io.sidetrack.connect.letter.record.Requester;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Checks the life of each replay, discard, release and withdrawal, once the run has come to rest.
 * Every request has an outcome. A request that was answered as withdrawn or replaced is not carried
 * out afterwards, unless a task that had lost its partition gave that answer.
 */
final class RequestOutcomeCheck {
  private final Simulation sim;

  RequestOutcomeCheck(Simulation sim) {
    this.sim = sim;
  }

  void check() {
    Map<Requester, List<Event>> answers = new HashMap<>();
    // The last events of a task that crashed may reach the topic after those of the next owner.
    for (Event event :
        sim.kafka.events.stream().sorted(Comparator.comparingLong(Event::time)).toList()) {
      answers.computeIfAbsent(event.asker(), none -> new ArrayList<>()).add(event);
      answers.computeIfAbsent(event.withdrawnBy(), none -> new ArrayList<>()).add(event);
    }
    Map<Requester, Integer> timesSent = new HashMap<>();
    sim.kafka.requests.values().stream()
        .filter(request -> request.action() != OperatorRequest.Action.SKIP)
        .forEach(request -> timesSent.merge(request.failedRecord().requester(), 1, Integer::sum));
    timesSent.forEach(
        (asker, times) -> {
          List<Event> events = answers.getOrDefault(asker, List.of());
          sim.require(!events.isEmpty(), asker.id() + " has no outcome");
          if (times == 1 && !sim.hasHadZombie) {
            requireFinal(asker, events);
          }
        });
  }

  private void requireFinal(Requester asker, List<Event> events) {
    boolean cancelled = false;
    for (Event event : events) {
      // If a task ends between an answer and its journal entry, the next owner may answer again. It
      // may find the case superseded, or send it to the DLQ untried after an offset gap.
      boolean untried = event.type() == Event.Type.DEAD_LETTER && event.count() == 0;
      boolean carriedOut =
          event.type() != Event.Type.REFUSED
              && event.outcome() != Event.Outcome.SUPERSEDED
              && !untried;
      sim.require(
          !(cancelled && carriedOut), asker.id() + " was carried out after it had been cancelled");
      cancelled |= event.cancelsRequest();
    }
  }
}
