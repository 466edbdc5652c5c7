package io.sidetrack.connect.delegate;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.sidetrack.connect.delivery.port.BatchResult;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

/** Which of the sink's calls are given up at a deadline, and which are waited for. */
class CallDeadlinesTest extends WithSink {
  private final CompletableFuture<Void> release = new CompletableFuture<>();

  CallDeadlinesTest() {
    lifecycleTimeout = Duration.ofMillis(500);
  }

  private void hangIfFirst(Script.Task task) {
    if (task.number == 1) {
      release.join();
    }
  }

  private static void take(long millis) {
    new CompletableFuture<Boolean>().completeOnTimeout(true, millis, TimeUnit.MILLISECONDS).join();
  }

  private void deliverUntilConfirmed(String value) {
    await()
        .atMost(Duration.ofMinutes(1))
        .pollInSameThread()
        .until(() -> deliver(value), BatchResult.CONFIRMED::equals);
  }

  @Test
  void anOpenThatReturnsAfterItsDeadlineIsNotFollowedByAPut() {
    script.onOpen = this::hangIfFirst;

    BatchResult.Failed failed = (BatchResult.Failed) deliver("a");
    assertThat(failed.classifiedError().failure().summary()).contains("open has not returned");
    assertThat(subtask().wasLastBatchPut()).isFalse();
    deliverUntilConfirmed("b");
    release.complete(null);

    await().atMost(Duration.ofMinutes(1)).until(() -> script.calls.contains("1 stop"));
    assertThat(script.calls).noneMatch(call -> call.startsWith("1 put"));
  }

  @Test
  void aStartThatIsAlwaysSlowerThanTheTimeoutSucceedsInTheEnd() {
    script.onStart = task -> take(800);

    deliverUntilConfirmed("a");

    assertThat(script.calls).contains("2 start").doesNotContain("1 put [a]");
  }

  @Test
  void anOpenThatIsAlwaysSlowerThanTheTimeoutSucceedsInTheEnd() {
    script.onOpen = task -> take(800);

    deliverUntilConfirmed("a");

    assertThat(script.calls).contains("2 start").doesNotContain("1 put [a]");
  }

  @Test
  void aStartThatMissesItsDeadlineIsInterruptedAndItsTaskStopped() {
    script.onStart =
        task -> {
          try {
            new CountDownLatch(task.number == 1 ? 1 : 0).await();
          } catch (InterruptedException e) {
            throw new IllegalStateException(e);
          }
        };

    deliverUntilConfirmed("a");

    await().atMost(Duration.ofMinutes(1)).until(() -> script.calls.contains("1 stop"));
  }

  @Test
  void aCloseOutlastsTheTimeoutAndNoSuccessorStartsBeforeItEnds() {
    deliverUntilConfirmed("a");
    script.onPreCommit = offsets -> Map.of();
    subtask().deliver(window("b"));
    script.onPreCommit = offsets -> offsets;
    script.onClose =
        task -> {
          take(1200);
          script.calls.add("flushed");
        };

    assertThat(deliver("c")).isEqualTo(BatchResult.CONFIRMED);
    script.onClose = task -> {};

    assertThat(script.calls.subList(script.calls.indexOf("flushed"), script.calls.size()))
        .anyMatch(call -> call.endsWith("start"));
  }

  @Test
  void aPartitionIsClosedBeforeItIsGivenUpEvenWhileAnotherHasABatch() {
    deliverUntilConfirmed("a");
    script.onPreCommit = offsets -> Map.of();
    subtask().deliver(window("b"));

    sink().close(List.of(SECOND));

    assertThat(script.calls).last().asString().endsWith("close [1]");
  }

  @Test
  void anErrorFromThatCloseFailsTheBatchAndBlamesNoRecord() {
    deliverUntilConfirmed("a");
    script.onPreCommit = offsets -> Map.of();
    subtask().deliver(window("b"));
    script.onClose =
        task -> {
          throw new IllegalStateException();
        };

    sink().close(List.of(SECOND));

    BatchResult.Failed failed = (BatchResult.Failed) subtask().putOrPollConfirmation();
    assertThat(failed.classifiedError().verdict()).hasToString("hold");
    assertThat(subtask().wasLastBatchPut()).isTrue();
  }
}
