package io.sidetrack.connect.workers;

import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.rig.ConnectorConfigs;
import io.sidetrack.connect.rig.Database;
import io.sidetrack.connect.rig.DeployedConnector;
import io.sidetrack.connect.rig.OnRig;
import io.sidetrack.connect.rig.Order;
import io.sidetrack.connect.rig.Sandbox;
import io.sidetrack.connect.rig.StartsFirst;
import io.sidetrack.connect.rig.Worker;
import io.sidetrack.connect.testplugins.HabitSinkConnector;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** The worker forgets a task's timer when it resumes the connector. */
@OnRig
@StartsFirst
class ResumeIT {
  private static final int RESUMES = Integer.getInteger("resumes", 10);

  private Database database;
  private String topic;

  /** No commit comes within the test, so nothing but the task's own timers can move it. */
  @Test
  void aDueRetryIsDeliveredAfterEveryResume(Sandbox box) {
    // Kafka quotes such a name in its metrics, where the task reads the connector's state.
    DeployedConnector sink =
        deploy(box, "a:b", Worker.on(box.broker()).set("offset.flush.interval.ms", "3600000"));

    for (int id = 1; id <= RESUMES; id++) {
      pauseWithADueRetry(box, sink, id);
      sink.resume();
      awaitRows(sink, id);
    }
  }

  @Test
  void withoutJmxWorkGoesOnAtTheNextCommitOrRecord(Sandbox box) throws Exception {
    DeployedConnector sink =
        deploy(
            box,
            "sink",
            Worker.on(box.broker()).defaultCommitInterval().set("metrics.jmx.exclude", ".*"));
    assertThat(
            box.own(new WorkerJmx(sink.worker()))
                .names("kafka.connect:type=connector-task-metrics,*"))
        .isEmpty();

    pauseWithADueRetry(box, sink, 1);
    sink.resume();
    awaitRows(sink, 1);

    // The partition of a held record is paused, and must not stay so across the resume.
    database.setReadOnly(true);
    box.kafka().send(new Order(2, "customer-1", 1).record(topic));
    sink.await().until(() -> sink.log().contains("25006"));
    sink.pause();
    database.setReadOnly(false);
    box.kafka().send(new Order(3, "customer-1", 1).record(topic));
    sink.resume();
    // The commit of the pause was the last for a minute, so only the unread record wakes the task.
    sink.await().atMost(Duration.ofSeconds(45)).until(() -> database.count(topic) == 3);
  }

  private DeployedConnector deploy(Sandbox box, String name, Worker.Builder builder) {
    Worker worker = box.own(builder.standalone().start());
    database = box.database();
    topic = box.topic("orders", 1);
    Order.createTable(database, topic);
    database.execute("CREATE TABLE customers (id text PRIMARY KEY)");
    database.execute("ALTER TABLE " + topic + " ADD FOREIGN KEY (customer) REFERENCES customers");
    Map<String, String> config = ConnectorConfigs.sink(HabitSinkConnector.class.getName(), topic);
    config.put("habit", "NONE");
    config.put("url", database.url());
    config.put("user", database.name());
    config.put("password", database.password());
    config.put("sidetrack.retry.delays", "200ms*10000");
    config.put("sidetrack.topic.prefix", topic);
    DeployedConnector sink = box.deploy(worker, name, box.wrap(config));
    box.mostlyWaitFromHere();
    return sink;
  }

  /** Leaves the source with no unread record, and a retry that would now succeed. */
  private void pauseWithADueRetry(Sandbox box, DeployedConnector sink, int id) {
    box.kafka().send(new Order(id, "customer-" + id, 1).record(topic));
    sink.awaitNoLag(topic);
    sink.pause();
    database.execute("INSERT INTO customers VALUES ('customer-%d')".formatted(id));
    sink.await().during(Duration.ofMillis(500)).until(() -> database.count(topic) == id - 1);
  }

  private void awaitRows(DeployedConnector sink, long count) {
    sink.await().until(() -> database.count(topic), rows -> rows == count);
  }
}
