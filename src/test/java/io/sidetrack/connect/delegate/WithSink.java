package io.sidetrack.connect.delegate;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.awaitility.Awaitility.await;

import io.sidetrack.connect.delivery.port.BatchResult;
import io.sidetrack.connect.delivery.port.RecordConversion;
import io.sidetrack.connect.delivery.port.SinkSubtask;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.RecordBytes;
import io.sidetrack.connect.letter.record.RawRecord;
import io.sidetrack.connect.rig.ConnectorConfigs;
import io.sidetrack.connect.verdict.classifier.UserRule;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.record.TimestampType;
import org.apache.kafka.connect.sink.SinkRecord;
import org.junit.jupiter.api.AfterEach;

/** A {@link DelegateSink} around a {@link Script}, with two partitions open. */
abstract class WithSink {
  static final TopicPartition FIRST = new TopicPartition("orders", 0);
  static final TopicPartition SECOND = new TopicPartition("orders", 1);

  final Script script = new Script();
  final Map<String, String> config =
      new HashMap<>(
          Map.of(
              "name", script.name,
              "topics", "orders",
              "delegate.connector.class", Script.Connector.class.getName(),
              "delegate.key.converter", ConnectorConfigs.STRING_CONVERTER,
              "delegate.value.converter", ConnectorConfigs.STRING_CONVERTER));
  List<UserRule> rules = List.of();
  Duration startTimeout = Duration.ofMinutes(1);
  Duration lifecycleTimeout = Duration.ofMinutes(1);
  InPlaceCondition inPlace = InPlaceCondition.DEBEZIUM_TRUNCATE;
  int concurrency = 1;
  private DelegateSink sink;
  private long nextOffset;

  DelegateSink sink() {
    if (sink == null) {
      DelegateConnector connector = new DelegateConnector(new DelegateConfig(config));
      connector.start(null);
      DelegateConfig task = new DelegateConfig(connector.taskConfigs(1, concurrency).get(0));
      sink =
          new DelegateSink(
              new DelegateSinkSettings(task, rules, true, startTimeout, lifecycleTimeout, inPlace),
              null);
      sink.open(List.of(FIRST, SECOND));
    }
    return sink;
  }

  SinkSubtask<SinkRecord> subtask() {
    return sink().subtasks().get(0);
  }

  @AfterEach
  void stopSink() {
    if (sink != null) {
      sink.stop();
      sink = null;
    }
  }

  RawRecord raw(String value, Header... headers) {
    return new RawRecord(
        new RecordAddress(FIRST, nextOffset++),
        1234,
        TimestampType.CREATE_TIME,
        new RecordBytes(null, value == null ? null : value.getBytes(UTF_8), List.of(headers)));
  }

  SinkRecord ready(RawRecord raw) {
    return ((RecordConversion.Ready<SinkRecord>) sink().convertAndTransform(raw)).record();
  }

  List<SinkRecord> window(String... values) {
    List<SinkRecord> window = new ArrayList<>();
    for (String value : values) {
      window.add(ready(raw(value)));
    }
    return window;
  }

  BatchResult deliver(String... values) {
    return settle(subtask().deliver(window(values)));
  }

  /** Asks again, as delivery would, until there is an outcome. */
  BatchResult settle(BatchResult first) {
    return settle(subtask(), first);
  }

  BatchResult settle(SinkSubtask<SinkRecord> subtask, BatchResult first) {
    return first.isPending()
        ? await()
            .atMost(Duration.ofMinutes(1))
            .pollInterval(Duration.ofMillis(5))
            .pollInSameThread()
            .until(subtask::putOrPollConfirmation, outcome -> !outcome.isPending())
        : first;
  }
}
