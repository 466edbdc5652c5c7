package io.sidetrack.connect.chaos;

import io.sidetrack.connect.chaos.PaymentProducer.Sent;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.RecordBytes;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.letter.record.FailedRecordSerde;
import io.sidetrack.connect.letter.record.OperatorRequest;
import io.sidetrack.connect.letter.record.RawRecord;
import io.sidetrack.connect.promises.RunHistory;
import io.sidetrack.connect.rig.KafkaTestClient;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/** Reads what a finished run left in the database and in Kafka into a {@link RunHistory}. */
final class HistoryReader {
  /** How long after a thaw a worker may still be finishing the write that the freeze cut off. */
  private static final long THAW_MS = 5000;

  private final ChaosEnvironment environment;
  private final KafkaTestClient kafka;
  private final List<Sent> sent;
  private final RunHistory history;

  private HistoryReader(ChaosEnvironment environment, List<Sent> sent) {
    this.environment = environment;
    this.kafka = environment.broker.kafka();
    this.sent = sent;
    history = new RunHistory(environment.ordering);
  }

  static RunHistory observe(
      ChaosEnvironment environment, List<Sent> sent, Set<RecordAddress> open) {
    HistoryReader observer = new HistoryReader(environment, sent);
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
        .read(ChaosEnvironment.TOPIC)
        .forEach(
            r -> history.inSource.add(new RecordAddress(r.topic(), r.partition(), r.offset())));
  }

  /**
   * Reads the database's log of writes. An out-of-order write is excused only if a worker made it
   * just after a thaw, a later record had already been written, and a late-write event covers it.
   */
  private void readWrites() {
    Map<Long, Integer> newest = new HashMap<>();
    List<Event> announced = environment.connector().events(Event.Type.LATE_WRITE);
    for (AccountsTable.Write write : environment.accounts.writes()) {
      Sent written = sent.get(write.serial());
      boolean passed =
          newest.merge(written.payment().account(), write.serial(), Math::max) > write.serial();
      RawRecord record = written.record();
      boolean excused =
          passed
              && isJustThawed(write)
              && announced.stream().anyMatch(event -> covers(event, write, record.origin()));
      history.writes.add(new RunHistory.Write(record, excused));
      history.confirmed(record.origin());
    }
  }

  private static boolean covers(Event event, AccountsTable.Write write, RecordAddress origin) {
    return event.time() >= write.time()
        && event.id().topicPartition().equals(origin.topicPartition())
        && event.id().offset() <= origin.offset();
  }

  private boolean isJustThawed(AccountsTable.Write write) {
    return environment.freezes.stream()
        .filter(freeze -> freeze.worker().equals(write.worker()))
        .anyMatch(freeze -> write.time() >= freeze.from() && write.time() <= freeze.to() + THAW_MS);
  }

  private void readFailedRecords() {
    environment
        .connector()
        .deadLetters()
        .forEach(r -> history.deadLetters.add(FailedRecordSerde.read(RecordBytes.of(r))));
    for (String retryTopic : List.of("-retry-1", "-retry-2")) {
      kafka.read(ChaosEnvironment.CONNECTOR + retryTopic).forEach(this::readRetry);
    }
    environment.connector().events(Event.Type.CLOSED).stream()
        .filter(event -> event.outcome() == Event.Outcome.DISCARDED)
        .forEach(event -> history.givenUp(event.id()));
  }

  private void readRetry(ConsumerRecord<byte[], byte[]> record) {
    OperatorRequest request = FailedRecordSerde.readRequest(RecordBytes.of(record));
    if (request == null) {
      history.retryTopicRecords.add(FailedRecordSerde.read(RecordBytes.of(record)));
    } else if (request.action() == OperatorRequest.Action.REPLAY) {
      history
          .corrections
          .computeIfAbsent(request.failedRecord().origin(), origin -> new ArrayList<>())
          .add(request.failedRecord().record().bytes());
    }
  }
}
