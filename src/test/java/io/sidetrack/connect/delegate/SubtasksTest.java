package io.sidetrack.connect.delegate;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.sidetrack.connect.delivery.port.BatchResult;
import io.sidetrack.connect.delivery.port.SinkAdapter;
import io.sidetrack.connect.delivery.port.SinkSubtask;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import org.apache.kafka.connect.errors.ConnectException;
import org.apache.kafka.connect.sink.SinkRecord;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Several of the sink's tasks, side by side. */
class SubtasksTest extends WithSink {
  private final CompletableFuture<Void> released = new CompletableFuture<>();

  @BeforeEach
  void runThree() {
    concurrency = 3;
    script.onPut =
        (task, records) -> {
          for (SinkRecord record : records) {
            switch ((String) record.value()) {
              case "slow" -> released.join();
              case "down" -> throw new ConnectException(new SQLException("Refused", "08001"));
              default -> {}
            }
          }
        };
  }

  @AfterEach
  void release() {
    released.complete(null);
  }

  private SinkSubtask<SinkRecord> subtask(int index) {
    return sink().subtasks().get(index);
  }

  private BatchResult deliverThrough(int index, String value) {
    return settle(subtask(index), subtask(index).deliver(window(value)));
  }

  private static <T> T pollUntil(Callable<T> poll, Predicate<T> done) {
    return await().pollInterval(Duration.ofMillis(5)).pollInSameThread().until(poll, done);
  }

  private void beginSlowPut(int index) {
    subtask(index).deliver(window("slow"));
    pollUntil(
        subtask(index)::putOrPollConfirmation,
        result -> script.calls.stream().anyMatch(call -> call.endsWith("put [slow]")));
  }

  @Test
  void aSubtaskInALongPutKeepsNoOtherWaiting() {
    beginSlowPut(0);

    assertThat(deliverThrough(1, "a")).isEqualTo(BatchResult.CONFIRMED);
    assertThat(subtask(0).putOrPollConfirmation()).isEqualTo(BatchResult.IN_CALL);
    released.complete(null);
    assertThat(settle(BatchResult.IN_CALL)).isEqualTo(BatchResult.CONFIRMED);
  }

  @Test
  void onlyOneSubtaskTriesToStartUntilItHas() {
    script.onStart =
        task -> {
          if (task.number == 1) {
            throw new ConnectException(new SQLException("Wrong password", "28P01"));
          }
        };

    pollUntil(sink()::pollFirstStart, SinkAdapter.StartFailed.class::isInstance);
    assertThat(script.calls).filteredOn(call -> call.endsWith("start")).hasSize(1);

    sink().retryFirstStart();
    pollUntil(sink()::pollFirstStart, SinkAdapter.Started.class::isInstance);
    await().until(() -> script.calls.containsAll(List.of("3 start", "4 start")));
  }

  @Test
  void anOutageOfTheWholeSinkReplacesTheIdleTasksToo() {
    assertThat(deliverThrough(1, "a")).isEqualTo(BatchResult.CONFIRMED);
    beginSlowPut(2);

    assertThat(deliverThrough(0, "down")).isInstanceOf(BatchResult.Failed.class);

    assertThat(sink().restarts()).as("the failed and the idle task").isEqualTo(2);
    released.complete(null);
    assertThat(settle(subtask(2), BatchResult.IN_CALL)).isEqualTo(BatchResult.CONFIRMED);
  }

  @Test
  void aPartitionIsClosedOnlyOnceEverySubtaskHasClosedIt() {
    deliverThrough(0, "a");
    beginSlowPut(1);
    CompletableFuture<Void> closed = CompletableFuture.runAsync(() -> sink().close(List.of(FIRST)));

    await().until(() -> script.calls.contains("1 close [0]"));
    assertThat(closed).isNotDone();
    released.complete(null);
    closed.join();
    assertThat(script.calls).endsWith("2 stop");
  }

  @Test
  void aTaskWithAnUnconfirmedBatchStopsBeforeARecordThatKeepsItsPlace() {
    deliverThrough(0, "a");
    script.onPreCommit = offsets -> null;
    script.onStop = task -> released.join();
    subtask(0).deliver(window("buffered"));
    pollUntil(subtask(0)::putOrPollConfirmation, BatchResult.UNCONFIRMED::equals);

    assertThat(subtask(0).stopUnconfirmedWrites()).isEqualTo(BatchResult.IN_CALL);
    released.complete(null);
    pollUntil(subtask(0)::stopUnconfirmedWrites, BatchResult.CONFIRMED::equals);
    assertThat(script.calls).endsWith("1 stop");
  }

  @Test
  void aBatchThatWaitsForAStartIsNotPutWhileTheConnectorIsPaused() {
    script.onStart = task -> released.join();
    assertThat(subtask(0).deliver(window("a"))).isEqualTo(BatchResult.UNCONFIRMED);
    released.complete(null);
    sink().awaitAnyCall(60_000);

    assertThat(subtask(0).pollWithoutPutting()).isEqualTo(BatchResult.UNCONFIRMED);
    assertThat(subtask(0).wasLastBatchPut()).isFalse();
    assertThat(settle(BatchResult.UNCONFIRMED)).isEqualTo(BatchResult.CONFIRMED);
  }
}
