package io.sidetrack.connect.conformance;

import com.fasterxml.jackson.databind.JsonNode;
import io.sidetrack.connect.rig.KafkaTestClient;
import io.sidetrack.connect.rig.Wait;
import io.sidetrack.connect.rig.Worker;
import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.awaitility.core.ConditionTimeoutException;
import org.awaitility.pollinterval.PollInterval;

/** A new topic, the wrapped sink that reads it, and the part of the target that it writes. */
final class Pipeline implements AutoCloseable {
  private static final int PARTITIONS = 2;

  /** A poll may start Kafka clients or a command, so a long wait polls seldom. */
  private static final PollInterval POLL_INTERVAL =
      (polls, previous) -> Duration.ofMillis(Math.min(500L * polls, 3000));

  /** How long a target may take to show what the sink has confirmed. */
  private static final Duration GRACE = Duration.ofSeconds(10);

  private static final Duration FIRST_EXTRA_RECORD = Duration.ofSeconds(3);

  final SinkDescription description;
  final String topic = "conformance_" + UUID.randomUUID().toString().substring(0, 8);
  final Target target;
  final SentRecords records;
  final WrappedSink sink;

  private final KafkaTestClient kafka;
  private final Duration timeout;

  Pipeline(SinkDescription description, Worker worker, Duration timeout) {
    this.description = description;
    this.timeout = timeout;
    kafka = worker.broker().kafka();
    target = new Target(description, topic);
    records = new SentRecords(description, kafka, topic);
    Map<String, String> config = new LinkedHashMap<>(description.config());
    config.replaceAll(
        (key, value) -> Placeholders.fill(value, target.placeholders(), description.variables()));
    sink = new WrappedSink(worker, topic, config, timeout);
  }

  void start() {
    kafka.createTopic(topic, PARTITIONS, Map.of());
    target.prepare();
    sink.deploy("key");
    await("the connector to start", () -> sink.connector().taskStates().contains("RUNNING"));
  }

  /** Changes the connector, and waits until a task runs with that ordering. */
  void changeOrdering(String ordering) {
    sink.deploy(ordering);
    await("the new ordering", () -> sink.status().path("ordering").asText().equals(ordering));
  }

  /** Waits until every record is committed and every open case is dead. */
  void settle() {
    settle(open -> open.path("state").asText().equals("dead"));
  }

  /**
   * Waits until every record is committed, and every open case is at rest. Meanwhile it sends a
   * good record now and then, as a live topic would, because Sidetrack needs a later success to
   * blame a record for an unclear error. The gaps double, so that a slow sink can catch up.
   */
  void settle(Predicate<JsonNode> atRest) {
    Instant began = Instant.now();
    AtomicReference<Duration> nextExtra = new AtomicReference<>(FIRST_EXTRA_RECORD);
    await(
        "every record to be delivered or dead",
        () -> {
          if (lag() == 0 && sink.cases().stream().allMatch(atRest)) {
            return true;
          }
          Duration waited = Duration.between(began, Instant.now());
          if (waited.compareTo(nextExtra.get()) > 0) {
            records.addGood(1).send();
            nextExtra.set(waited.multipliedBy(2));
          }
          return false;
        });
  }

  /** Ends the check unless the target and the DLQ agree with every record sent so far. */
  void judge() {
    AtomicReference<List<String>> faults = new AtomicReference<>(List.of());
    Instant deadline = Instant.now().plus(GRACE);
    await(
        "the target to be read",
        () -> {
          boolean lastTry = Instant.now().isAfter(deadline);
          faults.set(records.faults(target.read(), deadLetters()));
          return faults.get().isEmpty() || lastTry;
        });
    if (!faults.get().isEmpty()) {
      throw new CheckFailure("%s", String.join("\n", faults.get()));
    }
  }

  List<ConsumerRecord<byte[], byte[]>> deadLetters() {
    return kafka.count(sink.connector().dlq()) == 0 ? List.of() : sink.connector().deadLetters();
  }

  long lag() {
    return sink.connector().lag(topic);
  }

  boolean hasCommittedRecords() {
    return kafka.committed(sink.connector().group()).values().stream().anyMatch(at -> at > 0);
  }

  /** Waits for an outcome. It ends the check if the connector fails or the time runs out. */
  void await(String outcome, BooleanSupplier reached) {
    try {
      Wait.upTo(timeout)
          .pollInterval(POLL_INTERVAL)
          .until(
              () -> {
                sink.throwIfFailed();
                return reached.getAsBoolean();
              });
    } catch (ConditionTimeoutException e) {
      throw new CheckFailure("Waited %d s for %s. %s", timeout.toSeconds(), outcome, state());
    }
  }

  private String state() {
    JsonNode status = sink.status();
    StringBuilder state =
        new StringBuilder(
            "The connector is %s, with %d records uncommitted, %d retrying and %d waiting."
                .formatted(
                    status.path("state").asText("not-running"),
                    lag(),
                    status.path("retrying").asInt(),
                    status.path("waiting").asInt()));
    for (JsonNode hold : status.path("holds")) {
      state
          .append("\nHeld with ")
          .append(SinkReport.error(hold.path("code").asText(""), hold.path("error").asText()));
    }
    for (JsonNode cause : status.path("causes")) {
      if (cause.path("retrying").asInt() > 0) {
        state
            .append("\nRetrying after ")
            .append(
                SinkReport.error(cause.path("code").asText(""), cause.path("summary").asText()));
      }
    }
    return state.toString();
  }

  @Override
  public void close() {
    try (target) {
      sink.close();
    }
  }
}
