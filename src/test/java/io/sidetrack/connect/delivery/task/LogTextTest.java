package io.sidetrack.connect.delivery.task;

import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.letter.record.Failure;
import org.junit.jupiter.api.Test;

class LogTextTest {
  @Test
  void aFailureIsOneLineWithItsCodeAndNoFullStop() {
    assertThat(LogText.of(Failure.of("23514", "No.\r\n  ERROR forged.")))
        .isEqualTo("[23514] No. ERROR forged");
    assertThat(LogText.of(Failure.of("", "No"))).isEqualTo("No");
  }
}
