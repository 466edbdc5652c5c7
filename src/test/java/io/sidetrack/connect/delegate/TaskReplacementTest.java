package io.sidetrack.connect.delegate;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.sidetrack.connect.delivery.port.BatchResult;
import io.sidetrack.connect.verdict.ClassifiedError;
import io.sidetrack.connect.verdict.Verdict;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.connect.errors.ConnectException;
import org.apache.kafka.connect.sink.SinkRecord;
import org.junit.jupiter.api.Test;

/** When the sink's task is kept, and when a fresh one takes its place. */
class TaskReplacementTest extends WithSink {
  private static ConnectException refusal(String state) {
    return new ConnectException(new SQLException("Refused", state));
  }

  private static boolean hasBad(List<SinkRecord> records) {
    return records.stream().anyMatch(record -> "bad".equals(record.value()));
  }

  private void failBadRecordsWith(String state) {
    script.onPut =
        (task, records) -> {
          if (hasBad(records)) {
            throw refusal(state);
          }
        };
  }

  private static ClassifiedError judgement(BatchResult outcome) {
    return ((BatchResult.Failed) outcome).classifiedError();
  }

  @Test
  void aTaskThatSurvivesIsKept() {
    failBadRecordsWith("23514");

    assertThat(deliver("a", "bad")).isInstanceOf(BatchResult.Failed.class);
    assertThat(deliver("a")).isEqualTo(BatchResult.CONFIRMED);
    assertThat(deliver("bad")).isInstanceOf(BatchResult.Failed.class);
    assertThat(deliver("bad")).isInstanceOf(BatchResult.Failed.class);

    assertThat(sink().restarts()).isZero();
  }

  @Test
  void aTaskThatStaysBrokenStopsBeforeTheNextStarts() {
    script.onPut =
        (task, records) -> {
          task.broken = hasBad(records) ? refusal("23514") : task.broken;
          if (task.broken != null) {
            throw task.broken;
          }
        };

    assertThat(deliver("bad")).isInstanceOf(BatchResult.Failed.class);
    assertThat(deliver("a")).isEqualTo(BatchResult.CONFIRMED);

    assertThat(script.calls)
        .containsSequence("1 close [0, 1]", "1 stop", "2 start", "2 open [0, 1]", "2 put [a]");
    assertThat(sink().restarts()).isEqualTo(1);
  }

  @Test
  void aTaskThatOnlySeemsWellFailsNoGoodRecord() {
    script.onPut =
        (task, records) -> {
          task.broken = hasBad(records) ? refusal("23514") : task.broken;
          if (task.broken != null && !records.isEmpty()) {
            throw task.broken;
          }
        };

    assertThat(deliver("bad")).isInstanceOf(BatchResult.Failed.class);
    assertThat(deliver("a")).isEqualTo(BatchResult.CONFIRMED);

    assertThat(deliver("bad")).isInstanceOf(BatchResult.Failed.class);
    assertThat(deliver("b", "c")).as("it is now replaced at once").isEqualTo(BatchResult.CONFIRMED);
    assertThat(sink().restarts()).isEqualTo(2);
  }

  @Test
  void anOutageGetsAFreshTaskSinceTheOldConnectionMayBeDead() {
    failBadRecordsWith("08006");

    assertThat(judgement(deliver("bad")).verdict()).isEqualTo(Verdict.HOLD);
    deliver("a");

    assertThat(script.calls).contains("1 stop", "2 put [a]");
  }

  @Test
  void aLongHoldStopsReplacingTheTaskAfterEachFailedProbe() {
    failBadRecordsWith("42703");
    for (int i = 0; i < 100; i++) {
      assertThat(settle(subtask().probe(ready(raw("bad"))))).isInstanceOf(BatchResult.Failed.class);
    }
    assertThat(sink().restarts()).isEqualTo(16);

    deliver("bad");
    assertThat(sink().restarts()).as("after the suspect's own try").isEqualTo(17);
  }

  @Test
  void aTaskThatOnlySeemsWellHidesNoProbeThatCouldLand() {
    script.onPut =
        (task, records) -> {
          task.broken = hasBad(records) ? refusal("42703") : task.broken;
          if (task.broken != null && !records.isEmpty()) {
            throw task.broken;
          }
        };

    settle(subtask().probe(ready(raw("bad"))));
    assertThat(settle(subtask().probe(ready(raw("a"))))).isEqualTo(BatchResult.CONFIRMED);
  }

  @Test
  void aBatchThatWasNeverConfirmedIsNotLeftInTheSink() {
    deliver("a");
    script.onPreCommit = offsets -> Map.of();
    assertThat(subtask().deliver(window("b"))).isEqualTo(BatchResult.UNCONFIRMED);
    script.onPreCommit = offsets -> offsets;

    assertThat(deliver("c")).isEqualTo(BatchResult.CONFIRMED);
    assertThat(script.calls).containsSubsequence("1 put [b]", "1 stop", "2 put [c]");
  }

  @Test
  void losingAPartitionGivesUpOnlyItsOwnBatch() {
    deliver("a");
    script.onPreCommit = offsets -> Map.of();
    subtask().deliver(window("b"));

    sink().close(List.of(SECOND));
    assertThat(sink().restarts()).isZero();
    sink().close(List.of(FIRST));
    assertThat(sink().restarts()).isEqualTo(1);
  }

  @Test
  void aFailedStartOrOpenIsAnOutageAndIsCleanedUp() {
    script.onStart =
        task -> {
          throw new IllegalStateException();
        };
    assertThat(judgement(deliver("a")).trait()).isEqualTo(ClassifiedError.Trait.WHOLE_SINK);

    script.onStart = task -> {};
    script.onOpen =
        task -> {
          throw new IllegalStateException();
        };
    assertThat(judgement(deliver("a")).trait()).isEqualTo(ClassifiedError.Trait.WHOLE_SINK);

    script.onOpen = task -> {};
    assertThat(deliver("a")).isEqualTo(BatchResult.CONFIRMED);
    stopSink();
    assertThat(script.calls.stream().filter(call -> call.endsWith("stop")))
        .hasSameSizeAs(script.calls.stream().filter(call -> call.endsWith("start")).toList());
  }

  @Test
  void aSlowStartDoesNotBlockThePollThread() {
    CompletableFuture<Void> reachable = new CompletableFuture<>();
    script.onStart = task -> reachable.join();

    assertThat(subtask().deliver(window("a"))).isEqualTo(BatchResult.UNCONFIRMED);
    reachable.complete(null);

    assertThat(settle(subtask().putOrPollConfirmation())).isEqualTo(BatchResult.CONFIRMED);
  }

  @Test
  void aStartThatHangsIsAnOutageAndItsTaskIsStoppedWhenItEnds() {
    CompletableFuture<Void> reachable = new CompletableFuture<>();
    script.onStart = task -> reachable.join();
    startTimeout = Duration.ofMillis(1);

    assertThat(judgement(deliver("a")).failure().code()).isEqualTo("starting");
    await().until(() -> script.calls.contains("1 start"));
    stopSink();
    reachable.complete(null);

    await().atMost(Duration.ofMinutes(1)).until(() -> script.calls.contains("1 stop"));
  }

  @Test
  void aTaskThatBreaksWhileIdleFailsNoRecord() {
    deliver("a");
    script.onPut =
        (task, records) -> {
          if (task.number == 1) {
            throw refusal("23514");
          }
        };

    sink().putEmptyIfIdle();

    assertThat(deliver("b")).isEqualTo(BatchResult.CONFIRMED);
  }
}
