package io.sidetrack.connect.delegate;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sidetrack.connect.delivery.port.BufferedSinkAdapter;
import io.sidetrack.connect.delivery.port.BufferedSinkAdapter.PutFailure;
import io.sidetrack.connect.delivery.port.RecordConversion;
import io.sidetrack.connect.delivery.port.TaskFailureException;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.RecordBytes;
import io.sidetrack.connect.letter.record.RawRecord;
import io.sidetrack.connect.profile.BufferedProfile;
import io.sidetrack.connect.profile.BufferedProfile.PutDiagnosis;
import io.sidetrack.connect.profile.SinkProfile;
import io.sidetrack.connect.profile.UnwrappedConfig;
import io.sidetrack.connect.rig.ConnectorConfigs;
import io.sidetrack.connect.verdict.ClassifiedError;
import io.sidetrack.connect.worker.PluginMetricsTracker;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.record.TimestampType;
import org.apache.kafka.connect.errors.ConnectException;
import org.apache.kafka.connect.errors.DataException;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.sink.SinkTaskContext;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** How a buffered sink's tasks are called, and what they see. */
class BufferedDelegateSinkTest {
  private static final TopicPartition ORDERS = new TopicPartition("orders", 0);
  private static final TopicPartition REPLAY = new TopicPartition("shop-replay", 0);
  private static final RecordAddress COPY = new RecordAddress(REPLAY, 7);

  /**
   * The partition under which a sink gets the records of partition 0 of the topic with the id "id".
   */
  private static final int REPLAY_ALIAS = 506_432_590;

  private final Script script = new Script();
  private final Profile profile = new Profile();
  private final List<SinkRecord> received = new ArrayList<>();
  private final SinkTaskContext workerContext =
      new DelegateTaskContext(Map.of(), null, new PluginMetricsTracker(null), report -> {});

  private BufferedDelegateSink sink;

  private static final class Profile implements SinkProfile, BufferedProfile {
    boolean commitsToGroup;
    Map<String, String> replaySettings = Map.of();
    PutDiagnosis diagnosis = new PutDiagnosis.AnyRecord();

    @Override
    public String name() {
      return "scripted";
    }

    @Override
    public boolean matches(UnwrappedConfig config) {
      return true;
    }

    @Override
    public Optional<BufferedProfile> buffered(UnwrappedConfig config) {
      return Optional.of(this);
    }

    @Override
    public boolean hasBeenRun() {
      return true;
    }

    @Override
    public boolean commitsToGroup() {
      return commitsToGroup;
    }

    @Override
    public Optional<Duration> commitsWithin() {
      return Optional.empty();
    }

    @Override
    public PutDiagnosis diagnose(Throwable error, List<SinkRecord> batch) {
      return diagnosis;
    }

    @Override
    public Optional<Map<String, String>> scoutSettings(Map<String, String> taskConfig) {
      return Optional.of(Map.of("role", "scout"));
    }

    @Override
    public Map<String, String> replaySettings() {
      return replaySettings;
    }
  }

  @BeforeEach
  void createSink() {
    DelegateConnector connector =
        new DelegateConnector(
            new DelegateConfig(
                Map.of(
                    "name", script.name,
                    "topics", "orders",
                    "delegate.connector.class", Script.Connector.class.getName(),
                    "delegate.key.converter", ConnectorConfigs.STRING_CONVERTER,
                    "delegate.value.converter", ConnectorConfigs.STRING_CONVERTER)));
    connector.start(null);
    DelegateConfig task = new DelegateConfig(connector.taskConfigs(1, 1).get(0));
    Duration minute = Duration.ofMinutes(1);
    sink =
        new BufferedDelegateSink(
            new DelegateSinkSettings(task, List.of(), true, minute, minute, InPlaceCondition.NONE),
            REPLAY.topic(),
            workerContext,
            profile);
    script.onPut = (each, records) -> received.addAll(records);
  }

  private void start() {
    assertThat(sink.start(Set.of(ORDERS, REPLAY))).isNull();
  }

  private SinkRecord record(String value) {
    RawRecord raw =
        new RawRecord(
            new RecordAddress(ORDERS, 42),
            1234,
            TimestampType.CREATE_TIME,
            new RecordBytes(null, value.getBytes(UTF_8), List.of()));
    return ((RecordConversion.Ready<SinkRecord>) sink.convertAndTransform(raw)).record();
  }

  private void failEveryPut() {
    script.onPut =
        (task, records) -> {
          throw new ConnectException("no");
        };
  }

  @Test
  void aSinkThatCommitsToTheGroupGetsTheWorkersContextAndTheReplayTopicsCoordinates() {
    profile.commitsToGroup = true;
    List<SinkTaskContext> contexts = new ArrayList<>();
    script.onStart = task -> contexts.add(task.context());
    start();

    sink.put(List.of(sink.withReplayAddress(record("a"), COPY, "id")));
    sink.stop();

    assertThat(contexts).singleElement().isSameAs(workerContext);
    assertThat(received.get(0).topic()).isEqualTo("orders");
    assertThat(sink.sinkAddressOf(received.get(0))).isEqualTo(COPY);
    assertThat(received.get(0).timestamp()).isEqualTo(1234);
    assertThat(script.calls).containsExactly("1 start", "1 open [0, 0]", "1 put [a]", "1 stop");
  }

  @Test
  void anotherSinkGetsAReplayUnderAPartitionThatIsOpenedForIt() {
    start();

    sink.put(List.of(sink.withReplayAddress(record("a"), COPY, "id")));
    sink.stop();

    SinkRecord replayed = received.get(0);
    assertThat(
            new RecordAddress(replayed.topic(), replayed.kafkaPartition(), replayed.kafkaOffset()))
        .isEqualTo(new RecordAddress("orders", REPLAY_ALIAS, 7))
        .isEqualTo(sink.sinkAddressOf(replayed));
    assertThat(script.calls)
        .containsExactly(
            "1 start",
            "1 open [0]",
            "1 open [" + REPLAY_ALIAS + "]",
            "1 put [a]",
            "1 close [0, " + REPLAY_ALIAS + "]",
            "1 stop");
  }

  @Test
  void aRecreatedReplayTopicIsAnotherPartitionToTheSink() {
    assertThat(sink.withReplayAddress(record("a"), COPY, "new id").kafkaPartition())
        .isNotEqualTo(REPLAY_ALIAS)
        .isGreaterThanOrEqualTo(1_000_000);
  }

  @Test
  void replaysGetATaskOfTheirOwnIfTheProfileChangesItsSettings() {
    profile.replaySettings = Map.of("flush.size", "1");
    List<String> flushSizes = new ArrayList<>();
    script.onStart = task -> flushSizes.add(task.context().configs().get("flush.size"));
    start();
    TopicPartition alias = new TopicPartition("orders", REPLAY_ALIAS);
    Map<TopicPartition, Long> positions = Map.of(ORDERS, 43L, alias, 8L);

    sink.put(List.of(sink.withReplayAddress(record("a"), COPY, "id")));
    sink.put(List.of(record("b")));

    assertThat(flushSizes).containsExactly(null, "1");
    assertThat(script.calls).containsSubsequence("2 put [a]", "2 put []", "1 put [b]");
    assertThat(sink.preCommit(positions).offsets()).isEqualTo(positions);
  }

  @Test
  void theSinksSeeksPausesAndReportsArePassedOn() {
    start();
    script.onPut =
        (task, records) -> {
          task.context().offset(ORDERS, 40);
          task.context().pause(ORDERS);
          task.context().timeout(5);
          task.context().requestCommit();
          task.context().errantRecordReporter().report(records.get(0), new DataException("bad"));
        };

    assertThat(sink.put(List.of(record("a")))).isNull();

    BufferedSinkAdapter.Signals signals = sink.takeSignals();
    assertThat(signals.seeks()).isEqualTo(Map.of(ORDERS, 40L));
    assertThat(signals.commitRequested()).isTrue();
    assertThat(signals.reports())
        .singleElement()
        .satisfies(
            report -> assertThat(report.record().bytes().value()).isEqualTo("a".getBytes(UTF_8)));
    assertThat(sink.isPausedBySink(ORDERS)).isTrue();
    assertThat(sink.takeRequestedTimeoutMs()).isEqualTo(5);
    assertThat(sink.takeSignals())
        .isEqualTo(new BufferedSinkAdapter.Signals(List.of(), Map.of(), false));
  }

  @Test
  void aReportOfARecordThatTheSinkMadeFailsTheTask() {
    start();
    script.onPut =
        (task, records) ->
            task.context()
                .errantRecordReporter()
                .report(
                    new SinkRecord("orders", 0, null, null, null, "a", 42),
                    new DataException("bad"));
    sink.put(List.of(record("a")));

    assertThatThrownBy(sink::takeSignals).isInstanceOf(TaskFailureException.class);
  }

  @Test
  void theScoutNeverGetsTheWorkersContextAndIsStoppedOnItsWayToACommit() {
    profile.commitsToGroup = true;
    script.onPut =
        (task, records) -> {
          assertThat(task.context()).isNotSameAs(workerContext);
          assertThat(task.context().configs()).containsEntry("role", "scout");
          task.context().assignment();
          received.addAll(records);
        };

    assertThat(sink.putToScout(List.of(record("a")))).isNull();

    assertThat(received).isEmpty();
    assertThat(script.calls).containsExactly("1 start", "1 open []", "1 put [a]");
  }

  @Test
  void aStopThatThrowsIsRepeatedUntilItReturns() {
    profile.commitsToGroup = true;
    start();
    script.onStop =
        task -> {
          if (script.calls.size() < 5) {
            throw new ConnectException("cannot close a file");
          }
        };

    sink.stop();

    assertThat(script.calls).endsWith("1 open [0, 0]", "1 stop", "1 stop", "1 stop");
  }

  @Test
  void theProfileSaysWhatAnExceptionIsAbout() {
    start();
    failEveryPut();
    List<SinkRecord> batch = List.of(record("a"), record("b"));

    assertThat(sink.put(batch).index()).isEqualTo(PutFailure.UNKNOWN);
    assertThat(sink.put(List.of()).classifiedError().trait())
        .isEqualTo(ClassifiedError.Trait.WHOLE_SINK);
    profile.diagnosis = new PutDiagnosis.OneRecord(1, true);
    assertThat(sink.put(batch))
        .extracting(PutFailure::index, PutFailure::harmless)
        .containsExactly(1, true);
    profile.diagnosis = new PutDiagnosis.NoRecord();
    assertThat(sink.put(batch).classifiedError().trait())
        .isEqualTo(ClassifiedError.Trait.WHOLE_SINK);
    profile.diagnosis = new PutDiagnosis.AlreadyWritten();
    assertThat(sink.put(batch.subList(0, 1))).isNull();
    profile.diagnosis = new PutDiagnosis.Fatal("A row is lost.");
    assertThatThrownBy(() -> sink.put(List.of()))
        .isInstanceOf(TaskFailureException.class)
        .hasMessageStartingWith("A row is lost.");
  }

  @Test
  void aTaskThatFailsToOpenIsStoppedAndHoldsTheWholeSink() {
    script.onOpen =
        task -> {
          throw new ConnectException("no bucket");
        };

    assertThat(sink.start(Set.of(ORDERS)).trait()).isEqualTo(ClassifiedError.Trait.WHOLE_SINK);
    assertThat(script.calls).endsWith("1 stop");
  }
}
