package io.sidetrack.connect.delegate;

import io.sidetrack.connect.testplugins.SimpleSinkConnector;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.sink.SinkTask;
import org.apache.kafka.connect.sink.SinkTaskContext;

/** A sink that does what a test says, and notes each call as {@code "<task> <call>"}. */
public final class Script {
  private static final Map<String, Script> BY_NAME = new ConcurrentHashMap<>();

  final String name = UUID.randomUUID().toString();
  final List<String> calls = new CopyOnWriteArrayList<>();
  volatile Consumer<Task> onStart = task -> {};
  volatile Consumer<Task> onOpen = task -> {};
  volatile Consumer<Task> onClose = task -> {};
  volatile Consumer<Task> onStop = task -> {};
  volatile BiConsumer<Task, List<SinkRecord>> onPut = (task, records) -> {};
  volatile UnaryOperator<Map<TopicPartition, OffsetAndMetadata>> onPreCommit = offsets -> offsets;
  private final AtomicInteger serial = new AtomicInteger();

  Script() {
    BY_NAME.put(name, this);
  }

  public static final class Connector extends SimpleSinkConnector {
    @Override
    public Class<Task> taskClass() {
      return Task.class;
    }
  }

  public static final class Task extends SinkTask {
    RuntimeException broken;
    int number;
    private Script script;

    SinkTaskContext context() {
      return context;
    }

    @Override
    public String version() {
      return "1";
    }

    @Override
    public void start(Map<String, String> config) {
      script = BY_NAME.get(config.get("name"));
      number = script.serial.incrementAndGet();
      note("start");
      script.onStart.accept(this);
    }

    @Override
    public void open(Collection<TopicPartition> partitions) {
      note("open " + partitions.stream().map(TopicPartition::partition).sorted().toList());
      script.onOpen.accept(this);
    }

    @Override
    public void close(Collection<TopicPartition> partitions) {
      note("close " + partitions.stream().map(TopicPartition::partition).sorted().toList());
      script.onClose.accept(this);
    }

    @Override
    public void put(Collection<SinkRecord> records) {
      note("put " + records.stream().map(SinkRecord::value).toList());
      script.onPut.accept(this, List.copyOf(records));
    }

    @Override
    public Map<TopicPartition, OffsetAndMetadata> preCommit(
        Map<TopicPartition, OffsetAndMetadata> offsets) {
      note("preCommit");
      return script.onPreCommit.apply(offsets);
    }

    @Override
    public void stop() {
      note("stop");
      script.onStop.accept(this);
    }

    private void note(String call) {
      script.calls.add(number + " " + call);
    }
  }
}
