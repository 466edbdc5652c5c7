package io.sidetrack.connect.console;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class FailureChartTest {
  private static final long MINUTE = 60_000;
  private static final long NOW = 1000 * MINUTE + 30_000;

  private final FailureChart hour = new FailureChart(FailureChart.Range.HOUR, NOW);

  @Test
  void countsEachDeadLetterOfItsRangeOnce() {
    hour.addDeadLetters(940 * MINUTE, 1);
    hour.addDeadLetters(941 * MINUTE, 2);
    hour.addDeadLetters(NOW, 4);
    hour.addDeadLetters(NOW + 5 * MINUTE, 8);

    assertThat(hour.buckets())
        .hasSize(60)
        .filteredOn(bucket -> bucket.deadLetters() > 0)
        .containsExactly(
            new FailureChart.Bucket(941 * MINUTE, 2, false),
            new FailureChart.Bucket(1000 * MINUTE, 12, false));
  }

  @Test
  void shadesThePartOfAHoldThatIsInRange() {
    hour.addHold(0, 900 * MINUTE);
    hour.addHold(930 * MINUTE, 942 * MINUTE);
    hour.addHold(999 * MINUTE, NOW);

    assertThat(hour.buckets())
        .filteredOn(FailureChart.Bucket::holding)
        .map(bucket -> bucket.time() / MINUTE)
        .containsExactly(941L, 942L, 999L, 1000L);
  }
}
