package io.sidetrack.connect.testplugins;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.sidetrack.connect.testplugins.HabitSinkConnector.Habit;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.errors.ConnectException;
import org.apache.kafka.connect.sink.ErrantRecordReporter;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.sink.SinkTask;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The task of {@link HabitSinkConnector}. It logs what a test may want to wait for. */
public final class HabitSinkTask extends SinkTask {
  public static final String BUFFERED = "The sink buffers its records";
  public static final String CLOSING = "The sink begins a slow close";
  public static final String CLOSED = "The sink has ended its slow close";
  public static final String HANGS = "The sink hangs";
  public static final String WRONG_THREAD = "The sink was called from a second thread";

  private static final Logger log = LoggerFactory.getLogger(HabitSinkTask.class);

  private final Thread thread = Thread.currentThread();
  private final List<SinkRecord> buffer = new ArrayList<>();
  private final Map<TopicPartition, Long> storedOffsets = new HashMap<>();
  private Map<String, String> config;
  private Habit habit;
  private UpsertTable table;
  private long bufferedAt;
  private boolean lostDatabase;

  @Override
  public String version() {
    return "1";
  }

  @Override
  public void start(Map<String, String> config) {
    this.config = config;
    checkThread();
    habit = Habit.valueOf(config.get("habit"));
    table = new UpsertTable(config);
    try {
      table.connect();
    } catch (SQLException e) {
      lostDatabase = true;
      hangIf(Habit.HANG_IN_START);
      if (habit != Habit.BLOCK_IN_PUT) {
        throw new ConnectException(e);
      }
    }
  }

  @Override
  public void open(Collection<TopicPartition> partitions) {
    checkThread();
    if (habit == Habit.OWN_OFFSETS) {
      try {
        storedOffsets.putAll(table.storedOffsets(partitions));
      } catch (SQLException e) {
        throw new ConnectException(e);
      }
      context.offset(storedOffsets);
    }
  }

  @Override
  public void put(Collection<SinkRecord> records) {
    checkThread();
    if (habit == Habit.SLOW_CLOSE && !records.isEmpty()) {
      log.info("{}: {}", config.get("name"), BUFFERED);
      bufferedAt = System.currentTimeMillis();
      buffer.addAll(records);
      return;
    }
    for (SinkRecord record : records) {
      try {
        write(record);
      } catch (SQLException e) {
        lostDatabase |= UpsertTable.isConnectionLost(e);
        tellOfFailure(record, e);
      }
    }
  }

  private void write(SinkRecord record) throws SQLException {
    TopicPartition partition = new TopicPartition(record.topic(), record.kafkaPartition());
    if (habit == Habit.OWN_OFFSETS) {
      if (record.kafkaOffset() >= storedOffsets.getOrDefault(partition, 0L)) {
        table.upsert(record);
        table.storeOffset(partition, record.kafkaOffset() + 1);
        storedOffsets.put(partition, record.kafkaOffset() + 1);
      }
      return;
    }
    while (true) {
      try {
        table.upsert(record);
        return;
      } catch (SQLException e) {
        if (habit != Habit.BLOCK_IN_PUT || !UpsertTable.isConnectionLost(e)) {
          throw e;
        }
        ignoreInterruptsFor(200);
      }
    }
  }

  private void tellOfFailure(SinkRecord record, SQLException error) {
    ErrantRecordReporter reporter = context.errantRecordReporter();
    if (habit == Habit.REWIND) {
      context.offset(
          new TopicPartition(record.topic(), record.kafkaPartition()), record.kafkaOffset());
    } else if (habit == Habit.LATE_REPORT && !UpsertTable.isConnectionLost(error)) {
      CompletableFuture.delayedExecutor(number("delay.ms"), MILLISECONDS)
          .execute(() -> reporter.report(record, error));
    } else if (habit == Habit.REPORT_THEN_THROW) {
      reporter.report(record, error);
      throw new ConnectException("Indexing record failed.");
    } else {
      throw new ConnectException(error);
    }
  }

  @Override
  public Map<TopicPartition, OffsetAndMetadata> preCommit(
      Map<TopicPartition, OffsetAndMetadata> offsets) {
    checkThread();
    if (!buffer.isEmpty() && System.currentTimeMillis() - bufferedAt < number("linger.ms")) {
      return Map.of();
    }
    flushBuffer();
    return offsets;
  }

  private void flushBuffer() {
    try {
      for (SinkRecord record : buffer) {
        table.upsert(record);
      }
    } catch (SQLException e) {
      throw new ConnectException(e);
    } finally {
      buffer.clear();
    }
  }

  @Override
  public void close(Collection<TopicPartition> partitions) {
    checkThread();
    partitions.forEach(storedOffsets::remove);
    if (!buffer.isEmpty()) {
      log.info("{}: {}", config.get("name"), CLOSING);
      ignoreInterruptsFor(number("delay.ms"));
      flushBuffer();
      log.info("{}: {}", config.get("name"), CLOSED);
    }
  }

  @Override
  public void stop() {
    checkThread();
    if (lostDatabase) {
      hangIf(Habit.HANG_IN_STOP);
    }
    table.close();
  }

  /** Like a read from a dead socket, the hang ignores interrupts. */
  private void hangIf(Habit hanging) {
    HabitSinkConnector.Hangs hangs = HabitSinkConnector.hangsOf(config.get("name"));
    if (habit == hanging && hangs.count().incrementAndGet() <= number("hangs")) {
      log.info("{}: {}", config.get("name"), HANGS);
      hangs.end().join();
    }
  }

  private static void ignoreInterruptsFor(long millis) {
    new CompletableFuture<Boolean>().completeOnTimeout(true, millis, MILLISECONDS).join();
  }

  private long number(String key) {
    return Long.parseLong(config.getOrDefault(key, key.equals("hangs") ? "1" : "0"));
  }

  private void checkThread() {
    if (Thread.currentThread() != thread) {
      log.error("{}: {}", config.get("name"), WRONG_THREAD);
      throw new IllegalStateException(WRONG_THREAD);
    }
  }
}
