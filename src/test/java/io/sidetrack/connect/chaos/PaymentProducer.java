package io.sidetrack.connect.chaos;

import io.sidetrack.connect.chaos.Payment.Kind;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.RecordBytes;
import io.sidetrack.connect.letter.record.RawRecord;
import io.sidetrack.connect.rig.KafkaTestClient;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.record.TimestampType;
import org.apache.kafka.common.utils.Utils;

/**
 * Produces payments, and remembers them. Each account gets only a few payments, so that a later
 * record does not overwrite a wrong row and hide it.
 */
final class PaymentProducer {
  private static final int PAYMENTS_PER_ACCOUNT = 4;
  private static final int ACTIVE_ACCOUNTS = 1000;
  private static final int BURSTS = 40;
  private static final int BURST_GAP_MS = 200;
  private static final int EARLY_BY_AT_MOST_MS = 20_000;

  /** A payment, and the record that the broker took. */
  record Sent(Payment payment, RawRecord record) {}

  private final KafkaTestClient kafka;
  private final Random random;
  private final int faultyOneIn;
  private final List<Sent> sent = new ArrayList<>();

  PaymentProducer(KafkaTestClient kafka, long seed, int faultyOneIn) {
    this.kafka = kafka;
    this.random = new Random(seed);
    this.faultyOneIn = faultyOneIn;
  }

  /** Returns the payments sent so far, indexed by serial number. */
  List<Sent> sent() {
    return sent;
  }

  /**
   * Sends payments in small bursts over some seconds, until {@code total} have been sent since the
   * start.
   */
  void sendUpTo(int total) {
    int burst = (total - sent.size()) / BURSTS + 1;
    while (sent.size() < total) {
      int end = Math.min(total, sent.size() + burst);
      send(IntStream.range(sent.size(), end).mapToObj(this::payment).toList());
      Utils.sleep(BURST_GAP_MS);
    }
  }

  private Payment payment(int serial) {
    long account = serial / PAYMENTS_PER_ACCOUNT + random.nextInt(ACTIVE_ACCOUNTS);
    Kind[] faulty = {Kind.NEGATIVE, Kind.GARBAGE, Kind.EARLY};
    Kind kind = random.nextInt(faultyOneIn) == 0 ? faulty[random.nextInt(3)] : Kind.GOOD;
    long notBefore =
        kind == Kind.EARLY ? System.currentTimeMillis() + random.nextInt(EARLY_BY_AT_MOST_MS) : 0;
    return new Payment(account, serial, kind, notBefore);
  }

  private void send(List<Payment> payments) {
    List<ProducerRecord<byte[], byte[]>> records =
        payments.stream().map(payment -> payment.record(ChaosEnvironment.TOPIC)).toList();
    List<RecordMetadata> places = kafka.send(records);
    for (int i = 0; i < payments.size(); i++) {
      RecordMetadata place = places.get(i);
      RawRecord record =
          new RawRecord(
              new RecordAddress(place.topic(), place.partition(), place.offset()),
              place.timestamp(),
              TimestampType.CREATE_TIME,
              new RecordBytes(records.get(i).key(), records.get(i).value(), List.of()));
      sent.add(new Sent(payments.get(i), record));
    }
  }
}
