package io.sidetrack.connect.verdict.classifier;

import static io.sidetrack.connect.verdict.classifier.Errors.wrapped;
import static java.sql.Statement.EXECUTE_FAILED;
import static org.assertj.core.api.Assertions.assertThat;

import java.sql.BatchUpdateException;
import org.junit.jupiter.api.Test;

class FailedIndexHintTest {
  private static Throwable batch(String message, int... counts) {
    return wrapped(new BatchUpdateException(message, counts));
  }

  @Test
  void postgresNamesTheEntryInItsMessage() {
    assertThat(FailedIndexHint.findInCauseChain(batch("Batch entry 0 INSERT"), 5)).hasValue(0);
    assertThat(FailedIndexHint.findInCauseChain(batch("Batch entry 1,234 INSERT"), 5000))
        .hasValue(1234);
  }

  @Test
  void otherDriversMarkTheFailureOrStopAtIt() {
    assertThat(FailedIndexHint.findInCauseChain(batch("x", 1, EXECUTE_FAILED, EXECUTE_FAILED), 3))
        .hasValue(1);
    assertThat(FailedIndexHint.findInCauseChain(batch("x", EXECUTE_FAILED, 1), 2)).hasValue(0);
    assertThat(FailedIndexHint.findInCauseChain(batch("x", EXECUTE_FAILED), 2)).hasValue(0);
    assertThat(FailedIndexHint.findInCauseChain(batch("x", 1, 1), 5)).hasValue(2);
  }

  @Test
  void mongoNamesTheWrite() {
    assertThat(FailedIndexHint.findInCauseChain(wrapped(BuiltInRulesTest.bulk(121, 3)), 5))
        .hasValue(3);
  }

  @Test
  void thereIsNoSuspectWhereTheErrorSaysNothingUseful() {
    assertThat(FailedIndexHint.findInCauseChain(batch("x", EXECUTE_FAILED, EXECUTE_FAILED), 2))
        .isEmpty();
    assertThat(FailedIndexHint.findInCauseChain(batch("Batch entry 5 INSERT"), 5)).isEmpty();
    assertThat(FailedIndexHint.findInCauseChain(new BatchUpdateException(), 5)).isEmpty();
    assertThat(FailedIndexHint.findInCauseChain(new RuntimeException(), 5)).isEmpty();
  }
}
