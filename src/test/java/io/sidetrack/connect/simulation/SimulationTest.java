package io.sidetrack.connect.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.promises.Promise;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Runs {@code -Dsim.runs} random schedules, with seeds that count up from {@code -Dsim.seed}, and
 * checks the promises after each. It does so with one subtask and with eight, or with {@code
 * -Dsim.concurrency}. {@code -Dsim.trace} prints each step.
 */
class SimulationTest {
  private static final long FIRST_SEED = Long.getLong("sim.seed", 0);
  private static final int RUNS = Integer.getInteger("sim.runs", 2_000);

  @ParameterizedTest(name = "with sidetrack.concurrency={0}")
  @MethodSource("concurrencies")
  void everyScheduleKeepsEveryPromise(int concurrency) {
    List<String> failures =
        LongStream.range(FIRST_SEED, FIRST_SEED + RUNS)
            .parallel()
            .mapToObj(seed -> failureOf(seed, concurrency))
            .filter(Objects::nonNull)
            .unordered()
            .limit(10)
            .toList();

    assertThat(failures).as("rerun one with -Dsim.seed=N -Dsim.runs=1 -Dsim.trace=true").isEmpty();
  }

  static IntStream concurrencies() {
    Integer chosen = Integer.getInteger("sim.concurrency");
    return chosen == null ? IntStream.of(1, 8) : IntStream.of(chosen);
  }

  private static String failureOf(long seed, int concurrency) {
    RandomSchedule schedule = new RandomSchedule(seed, Sabotage.NONE, concurrency);
    String failure;
    try {
      Map<Promise, List<String>> broken = schedule.run();
      failure = broken.isEmpty() ? null : broken.toString();
    } catch (RuntimeException | AssertionError e) {
      failure = e + " at " + Stream.of(e.getStackTrace()).limit(5).toList();
    }
    return failure == null
        ? null
        : "%nseed %d (%s): %s".formatted(seed, schedule.sim.settings, failure);
  }

  @Tag("sabotage")
  @ParameterizedTest
  @CsvSource({
    "COMMIT_UNCHECKED, NOTHING_IS_LOST",
    "LOSE_FAILED_RECORDS, NOTHING_IS_LOST",
    "REPORT_WHOLE_BATCH, NO_GOOD_RECORD_IS_BLAMED",
    "TRUST_UNKNOWN_ERRORS, AN_OUTAGE_IS_WAITED_OUT",
    "STRIP_HEADERS, THE_BYTES_ARE_THE_ORIGINAL_BYTES",
    "FORGET_OVERTAKEN, EACH_KEY_ENDS_ON_ITS_NEWEST_RECORD",
    "IGNORE_EPOCHS, EACH_KEY_ENDS_ON_ITS_NEWEST_RECORD",
    "NOTHING_IN_PLACE, EACH_KEY_ENDS_ON_ITS_NEWEST_RECORD",
    "HAND_OVER_BEFORE_CLOSE, EACH_KEY_ENDS_ON_ITS_NEWEST_RECORD",
    "REPLAY_TO_SOURCE, A_REPLAY_REACHES_ONLY_THE_SINK_THAT_FAILED",
    "NEVER_PROBE, ONE_RECORD_NEVER_STOPS_THE_OTHERS"
  })
  void checkerNoticesItsRuleBroken(Sabotage sabotage, Promise promise) {
    assertThat(LongStream.range(0, 30_000).anyMatch(seed -> breaks(seed, sabotage, promise)))
        .as("a schedule in which %s breaks %s", sabotage, promise)
        .isTrue();
  }

  @Tag("sabotage")
  @ParameterizedTest
  @CsvSource({
    "HIDE_SLOW_CALLS, while a call was under way",
    "SWALLOW_LATE_REPORTS, was reported late",
    "ALWAYS_PUT, cannot be its own duplicate",
    "NEVER_PUT, is not marked"
  })
  void checkOfTheSinksPortNoticesItsRuleBroken(Sabotage sabotage, String complaint) {
    assertThat(LongStream.range(0, 30_000).anyMatch(seed -> fails(seed, sabotage, complaint)))
        .as("a schedule in which %s fails with '%s'", sabotage, complaint)
        .isTrue();
  }

  private static boolean fails(long seed, Sabotage sabotage, String complaint) {
    try {
      new RandomSchedule(seed, sabotage).run();
      return false;
    } catch (AssertionError e) {
      return e.getMessage().contains(complaint);
    }
  }

  private static boolean breaks(long seed, Sabotage sabotage, Promise promise) {
    try {
      return new RandomSchedule(seed, sabotage).run().containsKey(promise);
    } catch (AssertionError stuck) {
      return false;
    }
  }
}
