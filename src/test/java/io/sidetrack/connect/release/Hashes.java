package io.sidetrack.connect.release;

import io.sidetrack.connect.letter.journal.ConnectorDescription;
import io.sidetrack.connect.letter.record.Failure;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;

/**
 * The values that come from murmur2. If they changed, an upgraded task would look for its open
 * cases in the wrong journal partition, and stored fingerprints would match no new failure.
 */
final class Hashes {
  /**
   * Murmur2 reads four bytes at a time and treats the rest apart, so these have every remainder.
   * The last three have bytes with the sign bit set.
   */
  private static final List<String> TEXTS =
      List.of("", "a", "ab", "abc", "abcd", "orders", "shop.orders-eu_2", "é", "注", "заказы");

  private Hashes() {}

  static List<String> describe() {
    List<String> lines = new ArrayList<>();
    for (String text : TEXTS) {
      lines.add("fingerprint of [" + text + "] is " + Failure.fingerprintOf(text));
      lines.add("fingerprint of [" + text + ", x] is " + Failure.fingerprintOf(text, "x"));
      // The largest count shows the whole hash, and the largest partition shows an overflow.
      for (int count : List.of(4, 7, Integer.MAX_VALUE)) {
        ConnectorDescription connector =
            new ConnectorDescription(
                "c", "g", List.of(), null, count, List.of(), "d", "e", "key", Map.of());
        for (int partition : List.of(0, 5, Integer.MAX_VALUE)) {
          int served = connector.partitionOf(new TopicPartition(text, partition));
          lines.add("partition of [" + text + ", " + partition + "] in " + count + " is " + served);
        }
      }
    }
    return lines;
  }
}
