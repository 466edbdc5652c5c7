package io.sidetrack.connect.conformance;

import com.fasterxml.jackson.databind.JsonNode;
import io.sidetrack.connect.conformance.SentRecords.Sent;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.rig.DeadLetterChecks;
import io.sidetrack.connect.rig.KafkaTestClient;
import io.sidetrack.connect.rig.Unchecked;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/**
 * The steps of each {@link Check}. A check returns what it saw, or throws a {@link CheckFailure}.
 * Each ends by judging every record that its pipeline has had, so it also finds a late write that
 * spoils the result of an earlier check.
 */
final class Checks {
  /** How long an outage goes on once it is held. It outlasts the suite's retry delays. */
  private static final Duration OUTAGE = Duration.ofSeconds(6);

  /** The failures after which a record that would be retried for a day is skipped. */
  private static final int ATTEMPTS_BEFORE_SKIP = 4;

  private static final int BURSTS = 12;
  private static final Duration BURST_GAP = Duration.ofMillis(100);

  private final Pipeline pipeline;
  private final SentRecords records;
  private final WrappedSink sink;
  private final SinkDescription.Records templates;

  Checks(Pipeline pipeline) {
    this.pipeline = pipeline;
    records = pipeline.records;
    sink = pipeline.sink;
    templates = pipeline.description.records();
  }

  /** Says what the description lacks for this check, if anything. */
  static Optional<String> reasonToSkip(Check check, SinkDescription sink) {
    boolean hasBad = !sink.records().bad().isEmpty();
    return Optional.ofNullable(
        switch (check) {
          case BAD_RECORDS, REPLAY -> hasBad ? null : "The description has no records.bad.";
          case LOOKS_LIKE_OUTAGE ->
              sink.records().looksLikeOutage() != null
                  ? null
                  : "The description has no records.looks-like-outage.";
          case OUTAGE ->
              sink.canMakeOutage() ? null : "The description has no target or commands.stop.";
          default -> null;
        });
  }

  String run(Check check, SharedCrash crash) {
    return switch (check) {
      case GOOD_RECORDS -> goodRecords();
      case BAD_RECORDS -> badRecords();
      case LOOKS_LIKE_OUTAGE -> looksLikeOutage();
      case OUTAGE -> outage();
      case REPLAY -> replay();
      case RESTART -> interrupt(this::restartTasksAfter);
      case KEY_ORDER -> keyOrder();
      case CRASH -> interrupt(crash::crashAfter);
    };
  }

  private String goodRecords() {
    records.addGood(100).send();
    settleAndJudge();
    return "";
  }

  private String badRecords() {
    for (String bad : templates.bad()) {
      records.addBad(newId(), bad).addGood(12);
      records.addBad(newId(), bad).addGood(12);
    }
    List<Sent> bad = records.send();
    settleAndJudge();
    return errorsOf(bad);
  }

  private String looksLikeOutage() {
    records.addGood(10).addBad(newId(), templates.looksLikeOutage()).addGood(20);
    List<Sent> bad = records.send();
    boolean skipped = settleOrSkip(bad);
    pipeline.judge();
    return errorsOf(bad) + (skipped ? "\nIt may be load, so it was retried until skipped." : "");
  }

  /**
   * Settles, and returns whether it had to skip one of the bad records. Sidetrack retries a record
   * for a day if its error may be load, and such a record stops no other.
   */
  private boolean settleOrSkip(List<Sent> bad) {
    Set<String> skipped = new HashSet<>();
    pipeline.settle(
        open -> {
          String address = open.path("id").asText();
          if (isIn(open, "retrying")
              && open.path("attempts").asInt() >= ATTEMPTS_BEFORE_SKIP
              && bad.stream().anyMatch(record -> record.address().equals(address))
              && skipped.add(address)) {
            sink.skip(address);
          }
          return isIn(open, "dead");
        });
    return !skipped.isEmpty();
  }

  private String outage() {
    List<Long> ids = records.newIds(20);
    records.addGood(ids).send();
    pipeline.settle();
    int lettersBefore = pipeline.deadLetters().size();
    int holdsBefore = holdEvents().size();
    List<Event> holds;
    pipeline.target.stop();
    try {
      records.addGood(ids).addGood(20).addGood(ids).send();
      pipeline.await(
          "a hold and its event",
          () -> {
            throwIfNewDeadLetters(lettersBefore);
            return holdEvents().size() > holdsBefore;
          });
      Instant end = Instant.now().plus(OUTAGE);
      records.addGood(ids).send();
      pipeline.await(
          "sidetrack status to show the hold",
          () -> {
            throwIfNewDeadLetters(lettersBefore);
            return Instant.now().isAfter(end)
                && sink.status().path("state").asText().equals("holding");
          });
      holds = holdEvents();
    } finally {
      pipeline.target.start();
    }
    settleAndJudge();
    pipeline.await("the hold to end", () -> sink.status().path("state").asText().equals("flowing"));
    Event.Cause cause = holds.get(holdsBefore).cause();
    return "Held with " + SinkReport.error(cause.code(), cause.summary());
  }

  private List<Event> holdEvents() {
    return sink.connector().events(Event.Type.HOLD_BEGAN);
  }

  private void throwIfNewDeadLetters(int before) {
    List<ConsumerRecord<byte[], byte[]>> letters =
        pipeline.deadLetters().stream().skip(before).toList();
    if (!letters.isEmpty()) {
      throw new CheckFailure(
          "The outage sent %d good records to the DLQ, with %s", letters.size(), errorsIn(letters));
    }
  }

  /** The replayed record has an older offset than records that the sink has confirmed. */
  private String replay() {
    List<Sent> bad = records.addBad(newId(), firstBad()).addGood(20).send();
    settleAndJudge();
    replayCorrected(bad.get(0));
    settleAndJudge();
    return "";
  }

  /** Interrupts the sink while it writes, with a dead case open that must survive. */
  private String interrupt(Consumer<Runnable> interruptAfter) {
    List<Long> ids = records.newIds(20);
    if (!templates.bad().isEmpty()) {
      records.addBad(newId(), firstBad());
    }
    List<Sent> bad = records.addGood(ids).send();
    settleAndJudge();
    CountDownLatch halfSent = new CountDownLatch(BURSTS / 2);
    FutureTask<Void> traffic = new FutureTask<>(() -> sendBursts(ids, halfSent), null);
    interruptAfter.accept(
        () -> {
          new Thread(traffic, "traffic").start();
          Unchecked.run(() -> halfSent.await(1, TimeUnit.MINUTES));
        });
    Unchecked.get(traffic::get);
    records.addGood(ids).send();
    pipeline.settle();
    bad.forEach(this::replayCorrected);
    settleAndJudge();
    return "";
  }

  /** Sends new versions and new ids at a steady pace, so that the sink is always in a write. */
  private void sendBursts(List<Long> ids, CountDownLatch sent) {
    for (int burst = 0; burst < BURSTS; burst++) {
      records.addGood(ids).addGood(5).send();
      sent.countDown();
      Unchecked.run(() -> Thread.sleep(BURST_GAP.toMillis()));
    }
  }

  private void restartTasksAfter(Runnable step) {
    step.run();
    for (int task = 0; task < sink.connector().taskStates().size(); task++) {
      sink.connector().restartTask(task);
    }
  }

  private String keyOrder() {
    List<Long> ids = records.newIds(10);
    if (templates.bad().isEmpty()) {
      records.addGood(ids).addGood(ids).addGood(ids).send();
      settleAndJudge();
      return "With good records only, since the description has no records.bad.";
    }
    // Splitting the batch puts some of a key's versions twice.
    records.addGood(ids).addBad(ids.get(0), firstBad()).addGood(ids);
    records.addBad(ids.get(1), firstBad()).addGood(ids);
    Sent overtaken = records.send().get(0);
    settleAndJudge();
    JsonNode outcome = sink.replay(overtaken.address(), records.correctedValue(overtaken), false);
    if (outcome.path("refused").asInt() != 1) {
      throw new CheckFailure("A replay over a newer record was not refused: %s", outcome);
    }
    return pipeline.description.reportsLate()
        ? "The sink reports late, so no record can be made to wait behind a bad one."
        : waitingRecordsFollowInOrder();
  }

  /** Under strict ordering, the later versions wait and then reach the sink at old offsets. */
  private String waitingRecordsFollowInOrder() {
    pipeline.changeOrdering("strict");
    List<Long> blocked = records.newIds(1);
    Sent bad = records.addGood(blocked).addBad(blocked.get(0), firstBad()).addGood(5).send().get(0);
    pipeline.settle();
    records.addGood(blocked).addGood(blocked).addGood(20).send();
    pipeline.settle(open -> isIn(open, "dead") || isIn(open, "waiting"));
    if (pipeline.target.read().getOrDefault(bad.id(), 0L) > bad.version()) {
      throw new CheckFailure("A later record passed the dead case %s.", bad.address());
    }
    replayCorrected(bad);
    settleAndJudge();
    return "";
  }

  private void replayCorrected(Sent bad) {
    JsonNode outcome =
        sink.replay(bad.address(), records.correctedValue(bad), pipeline.description.reportsLate());
    if (outcome.path("delivered").asInt() != 1) {
      throw new CheckFailure("The corrected replay was not delivered: %s", outcome);
    }
    records.expectCorrected(bad);
  }

  private void settleAndJudge() {
    pipeline.settle();
    pipeline.judge();
  }

  /** The distinct codes and summaries that the dead letters of these records have, one a line. */
  private String errorsOf(List<Sent> bad) {
    Set<String> addresses = bad.stream().map(Sent::address).collect(Collectors.toSet());
    return errorsIn(
        pipeline.deadLetters().stream()
            .filter(letter -> addresses.contains(DeadLetterChecks.origin(letter)))
            .toList());
  }

  private static String errorsIn(List<ConsumerRecord<byte[], byte[]>> letters) {
    return letters.stream()
        .map(
            letter ->
                SinkReport.error(
                    DeadLetterChecks.code(letter),
                    KafkaTestClient.header(letter, "__sidetrack.summary")))
        .distinct()
        .collect(Collectors.joining("\n"));
  }

  private static boolean isIn(JsonNode openCase, String state) {
    return openCase.path("state").asText().equals(state);
  }

  private long newId() {
    return records.newIds(1).get(0);
  }

  private String firstBad() {
    return templates.bad().get(0);
  }
}
