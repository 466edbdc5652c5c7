package io.sidetrack.connect.workers;

import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.SidetrackSinkTask;
import io.sidetrack.connect.rig.DeployedConnector;
import io.sidetrack.connect.rig.KafkaTestClient;
import io.sidetrack.connect.rig.OnRig;
import io.sidetrack.connect.rig.Sandbox;
import io.sidetrack.connect.rig.StartsFirst;
import io.sidetrack.connect.rig.Wait;
import io.sidetrack.connect.rig.Worker;
import io.sidetrack.connect.store.task.KafkaStateStore;
import io.sidetrack.connect.testplugins.FragileSinkConnector;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Replacing tasks, the sink's or ours, leaves nothing behind in the worker. */
@OnRig
@StartsFirst
class LeaksIT {
  private static final int RESTARTS = 1000;
  private static final int RECONFIGURATIONS = 50;

  /** The REST server and the worker's own clients open and close a few as they please. */
  private static final int DESCRIPTOR_NOISE = 15;

  private static final String PLUGIN_LOADER =
      "org.apache.kafka.connect.runtime.isolation.PluginClassLoader";

  @Test
  void restartsAndReconfigurationsLeakNothing(Sandbox box) throws Exception {
    Worker worker =
        box.own(
            Worker.on(box.broker())
                .version("4.4.0")
                .standalone()
                .set("offset.flush.interval.ms", "100")
                .start());
    WorkerJmx jmx = box.own(new WorkerJmx(worker));
    String topic = box.topic("orders", 1);
    Map<String, String> config = FragileSinkConfig.config(box, topic);
    config.put("sidetrack.window.records", "1");
    config.put("sidetrack.ordering", "none");

    box.kafka().send(KafkaTestClient.record(topic, "k", "bad"));
    DeployedConnector sink = box.deploy(worker, "sink", config);
    sink.awaitNoLag(topic);
    sink.stop();
    awaitNothingRunning(box, jmx);
    long descriptors = jmx.openDescriptors();
    Map<String, Long> objects = jmx.liveObjects();
    sink.resume();

    box.kafka().send(Collections.nCopies(RESTARTS, KafkaTestClient.record(topic, "k", "bad")));
    for (int done = 100; done <= RESTARTS; done += 100) {
      int least = done;
      sink.await().until(() -> box.kafka().count(sink.dlq()), deadLetters -> deadLetters > least);
    }
    assertThat(jmx.taskMetric(sink.name(), "delegate-restarts-total"))
        .as("one for each record, and one for each probe of the flood")
        .isBetween((long) RESTARTS, 2L * RESTARTS);
    assertThat(jmx.liveObjects().getOrDefault(FragileSinkConnector.FragileTask.class.getName(), 0L))
        .isLessThanOrEqualTo(2);

    for (int round = 0; round < RECONFIGURATIONS; round++) {
      config.put("delegate.round", Integer.toString(round));
      sink.configure(config);
      box.kafka().send(KafkaTestClient.record(topic, "k", round % 2 == 0 ? "bad" : "good"));
      sink.awaitNoLag(topic);
    }
    sink.stop();

    awaitNothingRunning(box, jmx);
    Wait.patiently().until(jmx::openDescriptors, open -> open <= descriptors + DESCRIPTOR_NOISE);
    Map<String, Long> left = jmx.liveObjects();
    assertThat(left.get(PLUGIN_LOADER)).isEqualTo(objects.get(PLUGIN_LOADER));
    assertThat(left.get("java.lang.Class") - objects.get("java.lang.Class")).isLessThan(RESTARTS);
    // This class is package-private. Loading it makes the test fail if the name is ever wrong.
    Class<?> delegateTask = Class.forName("io.sidetrack.connect.delegate.DelegateTask");
    for (Class<?> type : List.of(SidetrackSinkTask.class, delegateTask, KafkaStateStore.class)) {
      assertThat(left.getOrDefault(type.getName(), 0L)).as(type.getName()).isLessThan(2);
    }
  }

  private static void awaitNothingRunning(Sandbox box, WorkerJmx jmx) {
    String connections =
        "SELECT count(*) FROM pg_stat_activity WHERE usename = '%s'"
            .formatted(box.database().name());
    Wait.patiently()
        .untilAsserted(
            () -> {
              assertThat(jmx.threads())
                  .noneMatch(name -> name.contains("sidetrack-"))
                  .doesNotContain(FragileSinkConnector.THREAD);
              assertThat(jmx.names("*:*"))
                  .noneMatch(name -> name.contains("sidetrack-"))
                  .noneMatch(name -> name.startsWith("io.sidetrack:"))
                  .noneMatch(name -> name.startsWith(FragileSinkConnector.DOMAIN));
              assertThat(box.database().number(connections)).isZero();
            });
  }
}
