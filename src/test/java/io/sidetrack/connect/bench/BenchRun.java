package io.sidetrack.connect.bench;

import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.rig.DeadLetterChecks;
import io.sidetrack.connect.rig.DeployedConnector;
import io.sidetrack.connect.rig.Folders;
import io.sidetrack.connect.rig.Unchecked;
import io.sidetrack.connect.rig.Wait;
import io.sidetrack.connect.rig.Worker;
import io.sidetrack.connect.testplugins.StartSignalConverter;
import io.sidetrack.connect.testplugins.Tally;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BooleanSupplier;

/** One benchmark run: a new connector that delivers one backlog to one target. */
final class BenchRun implements AutoCloseable {
  private static final Duration TIMEOUT = Duration.ofMinutes(20);
  private static final int POLL_MS = 5;
  private static final int POLLS_PER_STATUS = 1000;

  /** How long the records took, and how much of the worker's CPU. */
  record Timing(int records, double seconds, Duration cpu) {
    double rate() {
      return records / seconds;
    }

    double cpuMicrosPerRecord() {
      return cpu.toNanos() / 1e3 / records;
    }
  }

  private final BenchEnvironment environment;
  private final Target target;
  private final SourceBacklog backlog;
  private final String name;
  private final Tally signal = new Tally(Folders.scratch("tally").resolve("start"));
  private final Map<String, String> config;
  private DeployedConnector connector;

  private BenchRun(
      BenchEnvironment environment, Target target, SourceBacklog backlog, boolean wrapped) {
    this.environment = environment;
    this.target = target;
    this.backlog = backlog;
    name = environment.uniqueName("sink");
    Map<String, String> plain = target.prepare(backlog.topic());
    plain.put("key.converter", StartSignalConverter.class.getName());
    plain.put("key.converter." + Tally.FILE, signal.file());
    config = wrapped ? target.wrap(plain, environment.broker(), name) : plain;
  }

  static BenchRun plain(BenchEnvironment environment, Target target, SourceBacklog backlog) {
    return new BenchRun(environment, target, backlog, false);
  }

  static BenchRun wrapped(BenchEnvironment environment, Target target, SourceBacklog backlog) {
    return new BenchRun(environment, target, backlog, true);
  }

  BenchRun set(String key, String value) {
    config.put(key, value);
    return this;
  }

  DeployedConnector deploy() {
    return deploy(environment.worker());
  }

  DeployedConnector deploy(Worker worker) {
    connector = worker.deploy(name, config);
    return connector;
  }

  /** Deploys the connector, times it from its first record, and removes it. */
  Timing once() {
    try (BenchRun run = this) {
      run.deploy();
      return run.time();
    }
  }

  /** Whether the first record has reached its converter. */
  boolean hasStarted() {
    return signal.get(Tally.Slot.STARTED) != 0;
  }

  Timing time() {
    return timeFrom(this::hasStarted);
  }

  /** Times the run until every row and dead letter has arrived, and then checks them. */
  Timing timeFrom(BooleanSupplier started) {
    long start = await(started);
    Duration cpuBefore = connector.worker().process().cpuTime();
    long end = await(() -> target.hasAtLeast(backlog.good()));
    if (!backlog.bad().isEmpty() && !hasAllDeadLetters()) {
      // Polling the broker costs CPU, so it is polled less often than the target.
      end = await(this::hasAllDeadLetters, 4 * POLL_MS);
    }
    Duration cpu = connector.worker().process().cpuTime().minus(cpuBefore);
    check(backlog.good(), backlog.bad());
    return new Timing(backlog.records(), (end - start) / 1e9, cpu);
  }

  private boolean hasAllDeadLetters() {
    return environment.kafka().count(connector.dlq()) >= backlog.bad().size();
  }

  /**
   * Asserts that the target has exactly {@code rows} rows, and that the DLQ has one dead letter for
   * each id in {@code bad}.
   */
  void check(long rows, Set<String> bad) {
    assertThat(target.rows()).as("rows").isEqualTo(rows);
    assertThat(environment.kafka().count(connector.dlq())).as("dead letters").isEqualTo(bad.size());
    if (!bad.isEmpty()) {
      Set<String> missing = new HashSet<>(bad);
      environment
          .kafka()
          .read(connector.dlq(), deadLetter -> missing.remove(DeadLetterChecks.origin(deadLetter)));
      assertThat(missing.stream().limit(10)).as("bad records with no dead letter").isEmpty();
    }
  }

  /** Gives the {@code nanoTime} at which the condition was first found true. */
  long await(BooleanSupplier condition) {
    return await(condition, POLL_MS);
  }

  /**
   * Waits for the condition. It seldom asks for the connector's status, which would load the worker
   * that is being timed.
   */
  private long await(BooleanSupplier condition, int pollMs) {
    long start = System.nanoTime();
    for (int polls = 1; ; polls++) {
      long asked = System.nanoTime();
      if (condition.getAsBoolean()) {
        return asked;
      } else if (asked - start > TIMEOUT.toNanos()) {
        throw new AssertionError(connector.name() + " is stuck at " + target.rows() + " rows");
      } else if (polls % POLLS_PER_STATUS == 0) {
        connector.awaitRunning();
      }
      Unchecked.run(() -> Thread.sleep(pollMs));
    }
  }

  long tasksWithPartitions() {
    String group = connector.group();
    return Unchecked.get(
            environment.kafka().admin().describeConsumerGroups(List.of(group)).all()::get)
        .get(group)
        .members()
        .stream()
        .filter(member -> !member.assignment().topicPartitions().isEmpty())
        .count();
  }

  @Override
  public void close() {
    if (connector == null) {
      return;
    }
    connector.delete();
    Wait.patiently().pollInterval(Duration.ofMillis(50)).until(() -> tasksWithPartitions() == 0);
    List<String> topics =
        Unchecked.get(environment.kafka().admin().listTopics().names()::get).stream()
            .filter(topic -> topic.startsWith(connector.name()))
            .toList();
    Unchecked.get(environment.kafka().admin().deleteTopics(topics).all()::get);
  }
}
