package io.sidetrack.connect.triage.query;

import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.letter.record.Failure;
import org.junit.jupiter.api.Test;

class ExampleMessageTest {
  private static final String UNKNOWN = "Unknown (P0001): PSQLException in Executor.receive:2";
  private static final String CLASS = "org.postgresql.util.PSQLException";

  @Test
  void isTheFirstLineOfTheTargetsMessage() {
    assertThat(exampleOf(UNKNOWN, CLASS + ": ERROR: over the limit\n  Where: PL/pgSQL"))
        .isEqualTo("ERROR: over the limit");
    assertThat(exampleOf(UNKNOWN, CLASS + ": " + "x".repeat(9000))).hasSizeLessThan(310);
  }

  @Test
  void isLeftOutIfItAddsNothing() {
    assertThat(exampleOf(UNKNOWN, UNKNOWN)).isNull();
    assertThat(exampleOf(UNKNOWN, CLASS)).isNull();
    assertThat(exampleOf("Broken: constraint \"positive\"", CLASS + ": violates \"positive\""))
        .isNull();
  }

  private static String exampleOf(String summary, String rootCause) {
    return ExampleMessage.of(new Failure("", "", "", "", rootCause, "", "", summary, ""));
  }
}
