package io.sidetrack.connect.worker;

import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sidetrack.connect.worker.WorkerQuirks.PreCommitGuard;
import org.apache.kafka.connect.errors.ConnectException;
import org.junit.jupiter.api.Test;

/** The work-arounds that need no worker. {@code WorkerMatrixIT} runs on real workers. */
class WorkerQuirksTest {
  private final PreCommitGuard commitFailure = new PreCommitGuard();

  @Test
  void aPreCommitThatPassesLeavesNothingToThrow() {
    commitFailure.run(() -> {});

    assertThatCode(commitFailure::throwIfAny).doesNotThrowAnyException();
  }

  @Test
  void aFailureInPreCommitIsThrownLaterEvenIfTheNextPreCommitPasses() {
    ConnectException failure = new ConnectException("no offsets");

    commitFailure.run(
        () -> {
          throw failure;
        });
    commitFailure.run(() -> {});

    assertThatThrownBy(commitFailure::throwIfAny).isSameAs(failure);
  }
}
