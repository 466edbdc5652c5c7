package io.sidetrack.connect.bench;

import io.sidetrack.connect.rig.DeployedConnector;
import io.sidetrack.connect.rig.KafkaTestClient;
import io.sidetrack.connect.rig.Order;
import io.sidetrack.connect.rig.Unchecked;
import io.sidetrack.connect.workers.WorkerJmx;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.apache.kafka.clients.producer.ProducerRecord;

/**
 * Counts the Kafka clients and threads that wrapping adds to a worker with 20 tasks. All tasks get
 * their bad record at the same moment, which is when they need the most clients.
 */
final class ClientsSuite implements Suite {
  private static final int TASKS = 20;

  /** Longer than a spare client or an idle thread lasts. */
  private static final Duration SETTLE = Duration.ofSeconds(35);

  private record Count(int clients, int threads) {}

  /** The counts when every task has delivered a record, dealt with the next, and then rested. */
  private record Counts(Count started, Count afterRecord, Count atRest) {}

  @Override
  public void run(BenchEnvironment environment) throws Exception {
    MarkdownTable table =
        new MarkdownTable(
            "Kafka clients and threads of a worker with " + TASKS + " tasks",
            "connectors",
            "when",
            "clients, unwrapped",
            "clients, wrapped",
            "extra for each task",
            "goal",
            "threads, unwrapped",
            "threads, wrapped",
            "extra for each task");
    try (WorkerJmx jmx = new WorkerJmx(environment.worker())) {
      for (int connectors : List.of(TASKS, 1)) {
        Counts plain = measure(environment, jmx, connectors, false);
        Counts wrapped = measure(environment, jmx, connectors, true);
        addRow(table, connectors, "just started", "", plain.started, wrapped.started);
        addRow(
            table,
            connectors,
            "after a dead letter each",
            "1 or less",
            plain.afterRecord,
            wrapped.afterRecord);
        addRow(table, connectors, "at rest", "1 or less", plain.atRest, wrapped.atRest);
      }
    }
    environment.print(table);
  }

  private static void addRow(
      MarkdownTable table, int connectors, String when, String goal, Count plain, Count wrapped) {
    table.row(
        connectors,
        when,
        plain.clients,
        wrapped.clients,
        forEachTask(wrapped.clients - plain.clients),
        goal,
        plain.threads,
        wrapped.threads,
        forEachTask(wrapped.threads - plain.threads));
  }

  private static String forEachTask(int extra) {
    return "%.2f".formatted((double) extra / TASKS);
  }

  /** An unwrapped task would fail on a bad record, so it gets a second good one. */
  private static Counts measure(
      BenchEnvironment environment, WorkerJmx jmx, int connectors, boolean wrapped) {
    int tasksEach = TASKS / connectors;
    Target target = new CountingTarget();
    List<BenchRun> runs = new ArrayList<>();
    try (SourceBacklog topic = SourceBacklog.empty(environment, tasksEach)) {
      try {
        List<DeployedConnector> deployed = new ArrayList<>();
        for (int i = 0; i < connectors; i++) {
          BenchRun run =
              wrapped
                  ? BenchRun.wrapped(environment, target, topic)
                  : BenchRun.plain(environment, target, topic);
          runs.add(run);
          deployed.add(run.set("tasks.max", Integer.toString(tasksEach)).deploy());
        }
        runs.forEach(run -> run.await(() -> run.tasksWithPartitions() == tasksEach));
        sendToEachPartition(topic, tasksEach, Order.good(1)::record);
        runs.get(0).await(() -> target.hasAtLeast(TASKS));
        Count started = count(jmx);
        environment.sleepScaled(SETTLE);
        if (wrapped) {
          sendToEachPartition(topic, tasksEach, name -> KafkaTestClient.record(name, "2", "<"));
          deployed.forEach(connector -> connector.awaitNoLag(topic.topic()));
        } else {
          sendToEachPartition(topic, tasksEach, Order.good(2)::record);
          runs.get(0).await(() -> target.hasAtLeast(2 * TASKS));
        }
        Count afterRecord = count(jmx);
        if (wrapped) {
          deployed.forEach(connector -> connector.awaitDeadLetters(tasksEach));
          environment.sleepScaled(SETTLE);
        }
        return new Counts(started, afterRecord, count(jmx));
      } finally {
        runs.forEach(BenchRun::close);
      }
    }
  }

  private static void sendToEachPartition(
      SourceBacklog topic, int partitions, Function<String, ProducerRecord<byte[], byte[]>> write) {
    ProducerRecord<byte[], byte[]> record = write.apply(topic.topic());
    topic
        .kafka()
        .send(
            IntStream.range(0, partitions)
                .mapToObj(i -> new ProducerRecord<>(topic.topic(), i, record.key(), record.value()))
                .toList());
  }

  /** Other threads, such as the REST server's, come and go as they please. */
  private static Count count(WorkerJmx jmx) {
    return Unchecked.get(
        () ->
            new Count(
                jmx.kafkaClients().size(),
                (int)
                    jmx.threads().stream()
                        .filter(name -> name.matches(".*(sidetrack-|task-thread-|kafka-).*"))
                        .count()));
  }
}
