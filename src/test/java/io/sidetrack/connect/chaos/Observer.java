package io.sidetrack.connect.chaos;

import io.sidetrack.connect.chaos.Traffic.Sent;
import io.sidetrack.connect.letter.Address;
import io.sidetrack.connect.letter.Event;
import io.sidetrack.connect.letter.Letters;
import io.sidetrack.connect.letter.RawRecord;
import io.sidetrack.connect.letter.Request;
import io.sidetrack.connect.letter.Wire;
import io.sidetrack.connect.promises.History;
import io.sidetrack.connect.rig.Kafka;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/** Reads what a finished run left in the database and in Kafka into a {@link History}. */
final class Observer {
  /** How long after a thaw a worker may still be finishing the write that the freeze cut off. */
  private static final long THAW_MS = 5000;

  private final Site environment;
  private final Kafka kafka;
  private final List<Sent> sent;
  private final History history;

  private Observer(Site environment, List<Sent> sent) {
    this.environment = environment;
    this.kafka = environment.broker.kafka();
    this.sent = sent;
    history = new History(environment.ordering);
  }

  static History observe(Site environment, List<Sent> sent, Set<Address> open) {
    Observer observer = new Observer(environment, sent);
    observer.history.openCases.addAll(open);
    observer.history.taskFailures.addAll(environment.taskFailures);
    observer.readSource();
    observer.readWrites();
    observer.readFailedRecords();
    return observer.history;
  }

  private void readSource() {
    for (Sent each : sent) {
      history.sent.put(each.record().origin(), each.record());
      if (each.payment().kind() != Payment.Kind.GOOD) {
        history.faulty.add(each.record().origin());
      }
    }
    kafka
        .read(Site.TOPIC)
        .forEach(r -> history.inSource.add(new Address(r.topic(), r.partition(), r.offset())));
  }

  /**
   * The only write that is excused is a thawed worker's, of a record that has been passed, which an
   * event has announced.
   */
  private void readWrites() {
    Map<Long, Integer> newest = new HashMap<>();
    List<Event> announced = environment.connector().events(Event.Type.LATE_WRITE);
    for (Accounts.Write write : environment.accounts.writes()) {
      Sent written = sent.get(write.serial());
      boolean passed =
          newest.merge(written.payment().account(), write.serial(), Math::max) > write.serial();
      RawRecord record = written.record();
      boolean excused =
          passed
              && isJustThawed(write)
              && announced.stream().anyMatch(event -> covers(event, write, record.origin()));
      history.writes.add(new History.Write(record, excused));
      history.confirmed(record.origin());
    }
  }

  private static boolean covers(Event event, Accounts.Write write, Address origin) {
    return event.time() >= write.time()
        && event.id().topicPartition().equals(origin.topicPartition())
        && event.id().offset() <= origin.offset();
  }

  private boolean isJustThawed(Accounts.Write write) {
    return environment.freezes.stream()
        .filter(freeze -> freeze.worker().equals(write.worker()))
        .anyMatch(freeze -> write.time() >= freeze.from() && write.time() <= freeze.to() + THAW_MS);
  }

  private void readFailedRecords() {
    environment
        .connector()
        .deadLetters()
        .forEach(r -> history.deadLetters.add(Letters.read(Wire.of(r))));
    for (String retryTopic : List.of("-retry-1", "-retry-2")) {
      kafka.read(Site.CONNECTOR + retryTopic).forEach(this::readRetry);
    }
    environment.connector().events(Event.Type.CLOSED).stream()
        .filter(event -> event.outcome() == Event.Outcome.DISCARDED)
        .forEach(event -> history.givenUp(event.id()));
  }

  private void readRetry(ConsumerRecord<byte[], byte[]> record) {
    Request request = Letters.readRequest(Wire.of(record));
    if (request == null) {
      history.retryTopicRecords.add(Letters.read(Wire.of(record)));
    } else if (request.action() == Request.Action.REPLAY) {
      history
          .corrections
          .computeIfAbsent(request.failedRecord().origin(), origin -> new ArrayList<>())
          .add(request.failedRecord().record().bytes());
    }
  }
}
