package io.sidetrack.connect.letter.ordering;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class OrderingTest {
  @ParameterizedTest
  @CsvSource(
      useHeadersInDisplayName = true,
      textBlock =
          """
      dead,  released, overtaken, key,   strict, latest, none
      false, false,    false,     true,  true,   true,   false
      false, false,    true,      true,  true,   true,   false
      false, true,     false,     true,  true,   true,   false
      false, true,     true,      true,  true,   true,   false
      true,  false,    false,     false, true,   false,  false
      true,  false,    true,      false, false,  false,  false
      true,  true,     false,     false, false,  false,  false
      true,  true,     true,      false, false,  false,  false
      """)
  void whetherACaseBlocksItsKey(
      boolean dead,
      boolean released,
      boolean overtaken,
      boolean key,
      boolean strict,
      boolean latest,
      boolean none) {
    assertThat(Ordering.values())
        .extracting(ordering -> ordering.blocksKey(true, dead, released, overtaken))
        .containsExactly(key, strict, latest, none);
    assertThat(Ordering.values())
        .as("a case with a null key blocks nothing")
        .noneMatch(ordering -> ordering.blocksKey(false, dead, released, overtaken));
  }

  @ParameterizedTest
  @EnumSource
  void eachOrderingIsReadBackFromTheJournal(Ordering ordering) {
    assertThat(Ordering.fromJournal(ordering.toString())).isEqualTo(ordering);
  }

  @Test
  void anUnknownOrderingIsReadAsTheDefault() {
    assertThat(Ordering.fromJournal("from-a-later-release")).isEqualTo(Ordering.KEY);
  }
}
