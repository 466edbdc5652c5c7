package io.sidetrack.connect.console;

import static java.util.Objects.requireNonNullElse;

import io.sidetrack.connect.letter.Address;
import io.sidetrack.connect.letter.Description;
import io.sidetrack.connect.letter.Hold;
import io.sidetrack.connect.triage.Status;
import java.util.List;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** A connector as the overview and each of its own pages show it. */
record Summary(
    String name,
    String topics,
    String ordering,
    Status.Flow flow,
    List<Outage> holds,
    long dead,
    long retrying,
    long waiting,
    long parked,
    long oldest) {

  /**
   * A hold, as a notice shows it.
   *
   * @param skip the command that sets the record aside; null if the hold names no record
   */
  record Outage(
      List<String> topics,
      long since,
      String code,
      String error,
      String advice,
      @Nullable Address record,
      @Nullable String fingerprint,
      @Nullable String probes,
      @Nullable String skip) {
    static Outage of(Status.Held held, String connector) {
      Hold hold = held.hold();
      List<String> topics =
          held.partitions().stream().map(TopicPartition::topic).distinct().toList();
      return new Outage(
          topics,
          hold.since(),
          hold.code(),
          hold.error(),
          hold.advice(),
          hold.record(),
          hold.fingerprint(),
          hold.probes(),
          held.skipCommand(connector));
    }
  }

  static Summary of(Sinks.Sink sink) {
    return of(sink, sink.admin().status());
  }

  /** A connector that is not running holds nothing, whatever its tasks last said. */
  static Summary of(Sinks.Sink sink, Status status) {
    Description description = sink.admin().connector().description();
    return new Summary(
        sink.name(),
        requireNonNullElse(description.topicsRegex(), String.join(", ", description.topics())),
        status.ordering(),
        status.flow(),
        status.flow() == Status.Flow.HOLDING
            ? status.holds().stream().map(held -> Outage.of(held, sink.name())).toList()
            : List.of(),
        status.dead(),
        status.retrying(),
        status.waiting(),
        status.parked(),
        status.oldest());
  }
}
