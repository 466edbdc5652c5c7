package io.sidetrack.connect.delegate;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sidetrack.connect.delivery.port.BatchResult;
import io.sidetrack.connect.delivery.port.SinkAdapter.LateReport;
import io.sidetrack.connect.letter.record.RawRecord;
import io.sidetrack.connect.profile.SinkProfile;
import io.sidetrack.connect.profile.SinkProfiles;
import io.sidetrack.connect.profile.UnwrappedConfig;
import io.sidetrack.connect.verdict.ClassifiedError;
import io.sidetrack.connect.verdict.Verdict;
import java.net.ConnectException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.transforms.Transformation;
import org.junit.jupiter.api.Test;

/** What a sink can tell through its context and its offsets, in time or too late. */
class SinkSignalsTest extends WithSink {
  private static final SQLException BAD = new SQLException("Refused", "23514");
  private static final TopicPartition ROUTED = new TopicPartition("table", 0);

  private final List<Script.Task> tasks = new ArrayList<>();

  /** Renames the topic, as a RegexRouter does. */
  public static final class Route implements Transformation<SinkRecord> {
    @Override
    public SinkRecord apply(SinkRecord r) {
      return r.newRecord("table", r.kafkaPartition(), null, r.key(), null, r.value(), null);
    }

    @Override
    public ConfigDef config() {
      return new ConfigDef();
    }

    @Override
    public void configure(Map<String, ?> settings) {}

    @Override
    public void close() {}
  }

  SinkSignalsTest() {
    script.onStart = tasks::add;
    config.put("delegate.transforms", "route");
    config.put("delegate.transforms.route.type", Route.class.getName());
  }

  private void report(int task, SinkRecord record) {
    tasks.get(task).context().errantRecordReporter().report(record, BAD);
  }

  private ClassifiedError reportThenThrow(Throwable reported, RuntimeException thrown) {
    script.onPut =
        (task, records) -> {
          for (SinkRecord record : records) {
            task.context().errantRecordReporter().report(record, reported);
            throw thrown;
          }
        };
    return ((BatchResult.Failed) deliver("a")).classifiedError();
  }

  @Test
  void aRewindUnderTheRoutedTopicFailsTheBatchAtThatRecord() {
    script.onPut = (task, records) -> task.context().offset(ROUTED, 1);

    assertThat(((BatchResult.Failed) deliver("a", "b", "c")).hint()).isEqualTo(1);
  }

  @Test
  void aRewindUnderANameOfTheSinksOwnFailsTheBatch() {
    script.onPut = (task, records) -> task.context().offset(new TopicPartition("other", 9), 0);

    assertThat(deliver("a")).isInstanceOf(BatchResult.Failed.class);
  }

  @Test
  void aLowerOffsetUnderTheRoutedTopicIsNoConfirmation() {
    deliver("a");
    script.onPreCommit =
        offsets -> {
          offsets.put(ROUTED, new OffsetAndMetadata(1));
          return offsets;
        };

    assertThat(subtask().deliver(window("b"))).isEqualTo(BatchResult.UNCONFIRMED);
  }

  @Test
  void aRewindAfterTheConfirmationNamesTheRecord() {
    deliver("a", "b");
    tasks.get(0).context().offset(FIRST, 1);

    assertThat(deliver("c")).isEqualTo(BatchResult.CONFIRMED);
    assertThat(sink().takeLateReports())
        .singleElement()
        .satisfies(late -> assertThat(late.origin()).hasToString("orders-0@1"));
  }

  @Test
  void aRewindToBeforeTheBatchFailsItAndNamesTheConfirmedRecord() {
    deliver("a", "b");
    script.onPut = (task, records) -> task.context().offset(ROUTED, 1);

    assertThat(deliver("c")).isInstanceOf(BatchResult.Failed.class);
    assertThat(sink().takeLateReports().get(0).origin()).hasToString("orders-0@1");
  }

  @Test
  void aReportThatTheSinksProfileCallsHarmlessIsNoFailure() {
    SinkProfile elasticsearch =
        SinkProfiles.forTask(
            "", new UnwrappedConfig(Map.of("connector.class", "ElasticsearchSink")));
    SinkReports reports = new SinkReports(elasticsearch, null, "");
    Exception leftOut = new Exception("Cannot write null valued record.");
    List<SinkRecord> records = window(null, "a");
    records.forEach(record -> reports.add(new SinkReports.Report(null, record, leftOut)));

    List<SinkRecord> failed = new ArrayList<>();
    reports.sort(report -> failed.add(report.record()));

    assertThat(failed).containsExactly(records.get(1));
  }

  @Test
  void aLateRewindCountsEvenIfItsTaskThenFails() {
    deliver("a", "b");
    script.onPut =
        (task, records) -> {
          task.context().offset(ROUTED, 1);
          throw new IllegalStateException();
        };

    sink().putEmptyIfIdle();

    assertThat(sink().restarts()).isOne();
    assertThat(sink().takeLateReports().get(0).origin()).hasToString("orders-0@1");
  }

  @Test
  void aRewindToARecordThatFailedEarlierIsNotLate() {
    deliver("a");
    script.onPut = (task, records) -> records.forEach(record -> task.context().offset(FIRST, 1));

    assertThat(deliver("b")).isInstanceOf(BatchResult.Failed.class);
    assertThat(deliver("c")).isInstanceOf(BatchResult.Failed.class);
    assertThat(sink().takeLateReports()).isEmpty();
  }

  @Test
  void aSeekInCloseFailsNoBatchOfAnotherPartition() {
    deliver("a");
    script.onPreCommit = offsets -> Map.of();
    subtask().deliver(window("b"));
    script.onClose = task -> task.context().offset(SECOND, 0);
    sink().close(List.of(SECOND));
    script.onPreCommit = offsets -> offsets;

    assertThat(subtask().putOrPollConfirmation()).isEqualTo(BatchResult.CONFIRMED);
    assertThat(sink().takeLateReports()).isEmpty();
  }

  @Test
  void aRewindFromAnotherThreadDuringOpenIsNoStoredOffset() {
    deliver("a");
    List<SinkRecord> failed = window("b", "c", "d");
    script.onPut = (task, records) -> records.forEach(record -> task.context().offset(FIRST, 3));
    settle(subtask().deliver(failed));
    script.onPut = (task, records) -> {};
    script.onOpen =
        task -> CompletableFuture.runAsync(() -> task.context().offset(FIRST, 3)).join();

    assertThat(settle(subtask().probe(failed.get(0)))).isInstanceOf(BatchResult.Failed.class);
    assertThatCode(sink()::throwIfSinkKeepsOwnOffsets).doesNotThrowAnyException();
  }

  @Test
  void aLateReportOfACopyUnderTheRoutedTopicBlamesNoRecordOfTheNextBatch() {
    deliver("a");
    SinkRecord copy = new SinkRecord("table", 0, null, null, null, null, 0);
    script.onPut = (task, records) -> records.forEach(record -> report(0, copy));

    assertThat(deliver("b")).isEqualTo(BatchResult.CONFIRMED);
    assertThat(sink().takeLateReports().get(0).origin()).hasToString("orders-0@0");
  }

  @Test
  void aSeekInStartIsRefused() {
    script.onStart = task -> task.context().offset(FIRST, 0);

    assertRefused("in start");
  }

  @Test
  void aSeekPastTheBatchIsRefused() {
    script.onPut = (task, records) -> task.context().offset(FIRST, 100);

    assertRefused("past the records");
  }

  private void assertRefused(String circumstance) {
    assertThatThrownBy(
            () -> {
              BatchResult result = subtask().deliver(window("a"));
              while (result.isPending()) {
                sink().throwIfSinkKeepsOwnOffsets();
                result = subtask().putOrPollConfirmation();
              }
            })
        .hasMessageContainingAll("keeps its own offsets", circumstance);
    assertThat(subtask().putOrPollConfirmation()).isEqualTo(BatchResult.UNCONFIRMED);
  }

  @Test
  void aLateReportBringsTheRawRecordEvenFromAReplacedTask() {
    RawRecord raw = raw("a");
    SinkRecord record = ready(raw);
    settle(subtask().deliver(List.of(record)));
    reportThenThrow(BAD, new IllegalStateException(new ConnectException()));
    assertThat(sink().restarts()).isOne();

    report(0, record.newRecord("copy", 3, null, null, null, null, null));

    LateReport late = sink().takeLateReports().get(0);
    assertThat(late.record()).isSameAs(raw);
    assertThat(late.classifiedError().failure().code()).isEqualTo("23514");
    assertThat(sink().takeLateReports()).isEmpty();
  }

  @Test
  void aLateReportOfTheSinksOwnCopyNamesTheRecord() {
    deliver("a");
    report(0, new SinkRecord("orders", 0, null, null, null, null, 0));

    LateReport late = sink().takeLateReports().get(0);
    assertThat(late.origin()).hasToString("orders-0@0");
    assertThat(late.record()).isNull();
  }

  @Test
  void aReportThatFollowsTheRecordsFailureIsNotLate() {
    List<SinkRecord> failed = window("a");
    script.onPut =
        (task, records) -> {
          throw new IllegalStateException(BAD);
        };
    settle(subtask().deliver(failed));
    report(0, failed.get(0));

    assertThat(sink().takeLateReports()).isEmpty();
  }

  @Test
  void theReportedErrorDecidesUnlessTheThrownOneSaysMore() {
    assertThat(reportThenThrow(BAD, new IllegalStateException()).failure().code())
        .isEqualTo("23514");
    assertThat(reportThenThrow(new Exception(), new IllegalStateException(BAD)).failure().code())
        .isEqualTo("23514");
    assertThat(reportThenThrow(BAD, new IllegalStateException(new ConnectException())).verdict())
        .isEqualTo(Verdict.HOLD);
  }

  @Test
  void theSinksOwnExceptionIsClassifiedEvenIfAFutureWouldUnwrapIt() {
    script.onPut =
        (task, records) -> {
          throw new CompletionException(BAD);
        };

    assertThat(((BatchResult.Failed) deliver("a")).classifiedError().failure().exceptionClass())
        .isEqualTo(CompletionException.class.getName());
  }
}
