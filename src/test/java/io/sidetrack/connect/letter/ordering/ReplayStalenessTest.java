package io.sidetrack.connect.letter.ordering;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ReplayStalenessTest {
  @ParameterizedTest
  @CsvSource(
      useHeadersInDisplayName = true,
      textBlock =
          """
      staleness,     allowStale, permitted
      NOT_OVERTAKEN, false,      true
      NOT_OVERTAKEN, true,       true
      OVERTAKEN,     false,      false
      OVERTAKEN,     true,       true
      UNTRACKED,     false,      false
      UNTRACKED,     true,       true
      """)
  void whetherAReplayIsPermitted(ReplayStaleness staleness, boolean allowStale, boolean permitted) {
    assertThat(staleness.permitsReplay(allowStale)).isEqualTo(permitted);
  }

  @Test
  void anOpenCaseKnowsWhetherItIsOvertaken() {
    assertThat(ReplayStaleness.ofCase(true)).isEqualTo(ReplayStaleness.OVERTAKEN);
    assertThat(ReplayStaleness.ofCase(false)).isEqualTo(ReplayStaleness.NOT_OVERTAKEN);
  }
}
