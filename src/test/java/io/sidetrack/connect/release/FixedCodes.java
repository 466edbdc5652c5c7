package io.sidetrack.connect.release;

import io.sidetrack.connect.letter.record.Failure;
import io.sidetrack.connect.transforms.DescribeFailure;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.sink.SinkRecord;

/**
 * The codes and fingerprints of the failures that Sidetrack finds by itself, such as {@code gap}.
 * Their fingerprints depend on the code alone, so their wording is free to change.
 */
final class FixedCodes {
  private FixedCodes() {}

  static List<String> describe() throws Exception {
    List<Failure> failures = new ArrayList<>();
    // Most are constants of internal classes. Finding them by type lets those classes be renamed.
    for (Class<?> type : MainClasses.all()) {
      for (Field field : type.getDeclaredFields()) {
        if (Modifier.isStatic(field.getModifiers()) && holdsFailure(field.getType())) {
          addFailures(read(field, null), failures);
        }
      }
    }
    // This one is made only while a running task cannot reach Kafka, so just its hash is checked.
    failures.add(Failure.of("kafka", ""));

    List<String> lines = new ArrayList<>(List.of(damagedLetter()));
    failures.forEach(failure -> lines.add(failure.code() + " " + failure.fingerprint()));
    return lines;
  }

  private static boolean holdsFailure(Class<?> type) {
    return type == Failure.class
        || Arrays.stream(type.getDeclaredFields()).anyMatch(f -> f.getType() == Failure.class);
  }

  private static void addFailures(Object constant, List<Failure> failures)
      throws IllegalAccessException {
    if (constant instanceof Failure failure) {
      failures.add(failure);
      return;
    }
    for (Field field : constant.getClass().getDeclaredFields()) {
      if (field.getType() == Failure.class && read(field, constant) instanceof Failure failure) {
        failures.add(failure);
      }
    }
  }

  private static Object read(Field field, Object owner) throws IllegalAccessException {
    field.setAccessible(true);
    return field.get(owner);
  }

  private static String damagedLetter() {
    SinkRecord letter = new SinkRecord("dlq", 0, null, null, null, new byte[0], 0);
    letter.headers().addBytes("__sidetrack.version", new byte[] {'1'});
    try (DescribeFailure<SinkRecord> transform = new DescribeFailure<>()) {
      transform.configure(Map.of());
      Struct row = (Struct) transform.apply(letter).value();
      return row.get("code") + " " + row.get("fingerprint");
    }
  }
}
