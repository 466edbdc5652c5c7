package io.sidetrack.connect.chaos;

import io.sidetrack.connect.rig.KafkaTestClient;
import org.apache.kafka.clients.producer.ProducerRecord;

/**
 * One record. Its serial number grows with its offset, and names it in the database.
 *
 * @param notBefore the database refuses it until then, in epoch milliseconds
 */
record Payment(long account, int serial, Kind kind, long notBefore) {
  private static final String JSON =
      """
      {"schema":{"type":"struct","fields":[{"field":"id","type":"int64"},\
      {"field":"serial","type":"int32"},{"field":"amount","type":"int64"},\
      {"field":"not_before","type":"int64"}]},\
      "payload":{"id":%d,"serial":%d,"amount":%d,"not_before":%d}}""";

  enum Kind {
    GOOD,
    /** Breaks a check constraint, until an operator corrects it. */
    NEGATIVE,
    /** Cannot be decoded. */
    GARBAGE,
    /** Lacks its parent row for a while, which may outlast its retries. */
    EARLY
  }

  ProducerRecord<byte[], byte[]> record(String topic) {
    String value =
        kind == Kind.GARBAGE
            ? "<payment " + serial + ">"
            : JSON.formatted(account, serial, kind == Kind.NEGATIVE ? -1 : 1, notBefore);
    return KafkaTestClient.record(topic, Long.toString(account), value);
  }
}
