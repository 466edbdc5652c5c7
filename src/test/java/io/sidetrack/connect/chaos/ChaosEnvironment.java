package io.sidetrack.connect.chaos;

import static java.util.stream.Collectors.toMap;

import com.fasterxml.jackson.databind.JsonNode;
import io.sidetrack.connect.letter.RecordAddress;
import io.sidetrack.connect.letter.event.Event;
import io.sidetrack.connect.letter.ordering.Ordering;
import io.sidetrack.connect.rig.ConnectorConfigs;
import io.sidetrack.connect.rig.DeployedConnector;
import io.sidetrack.connect.rig.LocalBroker;
import io.sidetrack.connect.rig.Postgres;
import io.sidetrack.connect.rig.Sandbox;
import io.sidetrack.connect.rig.Wait;
import io.sidetrack.connect.rig.Worker;
import io.sidetrack.connect.testplugins.WorkerNameProvider;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import org.jspecify.annotations.Nullable;

/**
 * The servers that a chaos run breaks: a broker, two workers and PostgreSQL, with one wrapped
 * Debezium JDBC sink.
 */
final class ChaosEnvironment {
  static final String TOPIC = "payments";
  static final String CONNECTOR = "payments-sink";
  static final int SESSION_TIMEOUT_MS = 6000;

  private static final int PARTITIONS = 8;

  /** When a worker was frozen, in epoch milliseconds. */
  record Freeze(String worker, long from, long to) {}

  final LocalBroker broker;
  final Postgres postgres;
  final AccountsTable accounts;
  final Ordering ordering;
  final List<Worker> workers = new ArrayList<>();
  final List<Freeze> freezes = new ArrayList<>();
  final List<Throwable> taskFailures = new ArrayList<>();
  private final @Nullable Integer concurrency;
  private int tasks = 4;

  /** Starts every server. Closing the sandbox stops them. */
  ChaosEnvironment(Sandbox box, Ordering ordering, @Nullable Integer concurrency) {
    this.ordering = ordering;
    this.concurrency = concurrency;
    broker = box.own(LocalBroker.builder().start());
    postgres = box.own(Postgres.launch());
    accounts = new AccountsTable(postgres.createDatabase("bank"));
    accounts.create();
    broker.kafka().createTopic(TOPIC, PARTITIONS, Map.of());
    Worker.Builder cluster =
        Worker.on(broker)
            .set("config.providers", "worker")
            .set("config.providers.worker.class", WorkerNameProvider.class.getName());
    for (String client : List.of("", "consumer.")) {
      cluster.set(client + "session.timeout.ms", Integer.toString(SESSION_TIMEOUT_MS));
      cluster.set(client + "heartbeat.interval.ms", "1000");
    }
    for (int i = 0; i < 2; i++) {
      workers.add(box.own(cluster.set("config.providers.worker.param.name", name(i)).start()));
    }
    configure();
    connector().awaitRunning();
  }

  /** Returns the name under which a worker's tasks connect to the database. */
  static String name(int worker) {
    return "worker-" + (worker + 1);
  }

  /** Changes the number of tasks to another from two to five, and returns the new number. */
  int reconfigure(Random random) {
    int other = random.nextInt(2, 5);
    tasks = other < tasks ? other : other + 1;
    configure();
    return tasks;
  }

  private void configure() {
    Map<String, String> plain = ConnectorConfigs.debezium(accounts.database(), TOPIC);
    plain.put("connection.url", accounts.database().url() + "?ApplicationName=${worker:name}");
    plain.put("tasks.max", Integer.toString(tasks));
    plain.put("sidetrack.ordering", ordering.name().toLowerCase(Locale.ROOT));
    plain.put("sidetrack.retry.delays", "1s,4s*2");
    plain.put("sidetrack.topic.partitions", "3");
    if (concurrency != null) {
      plain.put(ConnectorConfigs.CONCURRENCY, concurrency.toString());
    }
    call("PUT", "/config", ConnectorConfigs.wrap(plain, broker));
  }

  /**
   * Rewinds the connector for each late-write event, as the manual says. Returns whether there was
   * such an event.
   */
  boolean rewindLateWrites() {
    Map<Integer, Long> lowest =
        connector().events(Event.Type.LATE_WRITE).stream()
            .map(Event::id)
            .collect(
                toMap(id -> id.topicPartition().partition(), RecordAddress::offset, Math::min));
    if (lowest.isEmpty()) {
      return false;
    }
    call("PUT", "/stop", null);
    lowest.forEach(
        (partition, offset) ->
            call("PATCH", "/offsets", DeployedConnector.offsets(TOPIC, partition, offset)));
    call("PUT", "/resume", null);
    return true;
  }

  /** Repeats a REST request until it succeeds, since the cluster may still be recovering. */
  void call(String method, String path, Object body) {
    Wait.patiently().ignoreExceptions().until(() -> connector().call(method, path, body) != null);
  }

  long lag() {
    return connector().lag(TOPIC);
  }

  /** Notes each failed task, and restarts it so that the run can go on. */
  void restartFailedTasks() {
    for (JsonNode task : connector().status().path("tasks")) {
      if (task.path("state").asText().equals("FAILED")) {
        taskFailures.add(new IllegalStateException(task.path("trace").asText()));
        call("POST", "/tasks/" + task.path("id").asInt() + "/restart", null);
      }
    }
  }

  DeployedConnector connector() {
    return workers.get(0).connector(CONNECTOR);
  }
}
