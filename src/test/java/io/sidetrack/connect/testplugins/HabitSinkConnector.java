package io.sidetrack.connect.testplugins;

import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.kafka.connect.connector.Task;

/**
 * Upserts each record's Struct by its {@code id} into the PostgreSQL table that is named after the
 * source topic, with one habit of real sinks that the {@code SinkTask} API allows.
 *
 * <p>Its settings are {@code url}, {@code user}, {@code password}, {@code habit} (a {@link Habit}),
 * {@code delay.ms}, {@code linger.ms} and {@code hangs}.
 */
public final class HabitSinkConnector extends SimpleSinkConnector {
  /** Unless a habit says otherwise, {@code put} writes at once and throws the database's error. */
  public enum Habit {
    NONE,
    /** Tells of a failure only by a rewind, under the record's transformed topic. */
    REWIND,
    /** Stores its offsets, seeks to them in {@code open}, and skips older records. */
    OWN_OFFSETS,
    /** Confirms a refused record, and reports it {@code delay.ms} later. */
    LATE_REPORT,
    /**
     * Buffers records until a {@code preCommit} comes {@code linger.ms} later. If it still has some
     * in {@code close}, it takes {@code delay.ms} to write them.
     */
    SLOW_CLOSE,
    /** Hangs in {@code start} if the database is down, the first {@code hangs} times. */
    HANG_IN_START,
    /** Hangs in {@code stop} if it has lost the database, the first {@code hangs} times. */
    HANG_IN_STOP,
    /** Waits in {@code put} for as long as the database is down. */
    BLOCK_IN_PUT,
    /** Reports a record's real error, and then throws a generic one. */
    REPORT_THEN_THROW
  }

  /** What all instances of a connector's task share, so that a hang outlives the instance. */
  record Hangs(AtomicInteger count, CompletableFuture<Void> end) {}

  private static final Map<String, Hangs> HANGS = new ConcurrentHashMap<>();

  private String name;

  static Hangs hangsOf(String connector) {
    return HANGS.computeIfAbsent(
        connector, any -> new Hangs(new AtomicInteger(), new CompletableFuture<>()));
  }

  @Override
  public void start(Map<String, String> config) {
    super.start(config);
    name = config.get("name");
  }

  @Override
  public Class<? extends Task> taskClass() {
    return HabitSinkTask.class;
  }

  /** Ends the hangs, so that a test leaves no thread in a shared worker. */
  @Override
  public void stop() {
    hangsOf(name).end().complete(null);
    HANGS.remove(name);
  }
}
