package io.sidetrack.connect.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.simulation.BufferedCluster.BrokenRule;
import java.util.List;
import java.util.Objects;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Like {@link SimulationTest}, and with the same properties, for the buffered mode. */
class BufferedSimulationTest {
  private static final long FIRST_SEED = Long.getLong("sim.seed", 0);
  private static final int RUNS = Integer.getInteger("sim.runs", 200);

  @Test
  void everyScheduleDeliversEachRecordExactlyOnce() {
    List<String> failures =
        LongStream.range(FIRST_SEED, FIRST_SEED + RUNS)
            .parallel()
            .mapToObj(seed -> failureOf(seed, new RandomBufferedSchedule(seed, BrokenRule.NONE)))
            .filter(Objects::nonNull)
            .unordered()
            .limit(10)
            .toList();

    assertThat(failures).as("rerun one with -Dsim.seed=N -Dsim.runs=1 -Dsim.trace=true").isEmpty();
  }

  private static String failureOf(long seed, RandomBufferedSchedule schedule) {
    String failure;
    try {
      List<String> complaints = schedule.run();
      failure = complaints.isEmpty() ? null : complaints.toString();
    } catch (RuntimeException | AssertionError e) {
      failure = e + " at " + Stream.of(e.getStackTrace()).limit(5).toList();
    }
    return failure == null
        ? null
        : "%nseed %d (%s): %s".formatted(seed, schedule.cluster.kind, failure);
  }

  @Tag("sabotage")
  @ParameterizedTest
  @CsvSource({
    "DISCARD_AFTER_THROW, has a neighbour's values",
    "REWIND_AFTER_DISCARD, is lost",
    "COMMIT_NOTHING_AFTER_FIRST_PUT, is in the target twice"
  })
  void checkNoticesARuleBroken(BrokenRule rule, String complaint) {
    assertThat(
            LongStream.range(0, 1_000)
                .mapToObj(seed -> new RandomBufferedSchedule(seed, rule))
                .filter(schedule -> schedule.cluster.kind == BufferedSinkKind.ICEBERG)
                .anyMatch(schedule -> String.valueOf(failureOf(0, schedule)).contains(complaint)))
        .as("a schedule in which breaking %s gives '%s'", rule, complaint)
        .isTrue();
  }
}
