package io.sidetrack.connect.conformance;

import io.sidetrack.connect.conformance.SentRecords.Sent;
import io.sidetrack.connect.rig.DeadLetterChecks;
import io.sidetrack.connect.rig.KafkaTestClient;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.header.Header;

/** Compares what a target and a DLQ hold with the records that were sent. */
final class Judge {
  private final Map<String, List<Object>> examplesByFault = new LinkedHashMap<>();

  private Judge() {}

  /**
   * Returns a sentence for each kind of fault, with one example.
   *
   * @param sent every record, by its address
   * @param expected the version that each id must have in the target
   * @param target the version that each id has
   */
  static List<String> faults(
      Map<String, Sent> sent,
      Map<Long, Long> expected,
      Map<Long, Long> target,
      List<ConsumerRecord<byte[], byte[]>> deadLetters) {
    Judge judge = new Judge();
    Set<String> dead =
        deadLetters.stream().map(DeadLetterChecks::origin).collect(Collectors.toSet());
    for (Sent record : sent.values()) {
      if (record.good()) {
        judge.checkGood(record, dead.contains(record.address()), target);
      } else {
        judge.checkBad(record, dead.contains(record.address()), expected, target);
      }
    }
    expected.forEach((id, version) -> judge.checkKey(id, version, target));
    deadLetters.forEach(letter -> judge.checkCopy(letter, sent));
    return judge.examplesByFault.entrySet().stream()
        .map(
            fault ->
                "%s: %d, such as %s."
                    .formatted(fault.getKey(), fault.getValue().size(), fault.getValue().get(0)))
        .toList();
  }

  private void checkGood(Sent record, boolean dead, Map<Long, Long> target) {
    if (dead) {
      add("Good records in the DLQ", record);
    } else if (!target.containsKey(record.id())) {
      add("Good records that are lost, neither in the target nor in the DLQ", record);
    }
  }

  private void checkBad(
      Sent record, boolean dead, Map<Long, Long> expected, Map<Long, Long> target) {
    Long version = record.version();
    if (!dead) {
      add(
          version.equals(target.get(record.id()))
              ? "Bad records that the target took, though it must refuse them"
              : "Bad records that are lost, with no dead letter",
          record);
    } else if (version.equals(expected.get(record.id())) && !target.containsKey(record.id())) {
      add("Corrected records that are lost, though their replay counted as delivered", record);
    }
  }

  private void checkKey(long id, long version, Map<Long, Long> target) {
    if (target.containsKey(id) && target.get(id) != version) {
      add(
          "Keys that did not end on their newest good record",
          "id %d, with version %d in place of %d".formatted(id, target.get(id), version));
    }
  }

  private void checkCopy(ConsumerRecord<byte[], byte[]> letter, Map<String, Sent> sent) {
    String address = DeadLetterChecks.origin(letter);
    if (!sent.containsKey(address) || !isExactCopy(letter, sent.get(address))) {
      add("Dead letters that differ from their record", address);
    }
  }

  private static boolean isExactCopy(ConsumerRecord<byte[], byte[]> letter, Sent record) {
    Header[] headers = record.bytes().headers().toArray();
    return Arrays.equals(letter.key(), record.bytes().key())
        && Arrays.equals(letter.value(), record.bytes().value())
        && Arrays.equals(Arrays.copyOf(letter.headers().toArray(), headers.length), headers)
        && Long.toString(record.timestamp())
            .equals(KafkaTestClient.header(letter, "__sidetrack.timestamp"));
  }

  private void add(String fault, Object example) {
    examplesByFault.computeIfAbsent(fault, kind -> new ArrayList<>()).add(example);
  }
}
