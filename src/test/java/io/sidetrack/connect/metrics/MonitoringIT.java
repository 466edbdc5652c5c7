package io.sidetrack.connect.metrics;

import static io.sidetrack.connect.metrics.MonitoringFiles.metricsIn;
import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.FallbackConverter;
import io.sidetrack.connect.NotifySinkConnector;
import io.sidetrack.connect.rig.ConnectorConfigs;
import io.sidetrack.connect.rig.DeployedConnector;
import io.sidetrack.connect.rig.Folders;
import io.sidetrack.connect.rig.KafkaTestClient;
import io.sidetrack.connect.rig.MavenJars;
import io.sidetrack.connect.rig.OnRig;
import io.sidetrack.connect.rig.Ports;
import io.sidetrack.connect.rig.Programs;
import io.sidetrack.connect.rig.Sandbox;
import io.sidetrack.connect.rig.Wait;
import io.sidetrack.connect.rig.Worker;
import io.sidetrack.connect.testplugins.PickySinkConnector;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.FieldSource;

/** The shipped rules, alerts and dashboard, through the real exporter and a real Prometheus. */
@OnRig
class MonitoringIT {
  private static final String AGENT = "jmx_prometheus_javaagent";
  private static final String AGENT_VERSION = "1.0.1";

  @ParameterizedTest
  @FieldSource("io.sidetrack.connect.rig.Worker#VERSIONS")
  void aWorkerExportsEveryMetricThatTheAlertsAndDashboardUse(String version, Sandbox box)
      throws Exception {
    Programs.require("prometheus");
    String exporter = Ports.HOST + ":" + Ports.free();
    Path agent =
        MavenJars.of("io.prometheus.jmx:" + AGENT + ":" + AGENT_VERSION)
            .resolve(AGENT + "-" + AGENT_VERSION + ".jar");
    String flag = "-javaagent:%s=%s:%s".formatted(agent, exporter, MonitoringFiles.EXPORTER);
    // The worker never commits by itself, so each commit below is one that the task asked for.
    Worker worker =
        box.own(
            Worker.on(box.broker())
                .version(version)
                .set("offset.flush.interval.ms", "3600000")
                .jvmArguments(flag)
                .start());
    DeployedConnector sink = stageTrouble(box, worker);
    Prometheus prometheus = box.own(new Prometheus(exporter));

    Wait.patiently().untilAsserted(() -> assertAlerts(prometheus));
    Wait.patiently().untilAsserted(() -> assertValues(prometheus, sink));
    Wait.patiently().untilAsserted(() -> assertPanels(prometheus));
    Wait.patiently().untilAsserted(() -> assertOnlyTheHoldKeepsStalledQuiet(prometheus));

    List<String> exported =
        prometheus.query("{__name__=~'sidetrack_.+|kafka_.+'}").findValuesAsText("__name__");
    assertThat(exported)
        .containsAll(metricsIn(MonitoringFiles.alerts().toString()))
        .containsAll(metricsIn(MonitoringFiles.dashboard().toString()))
        .hasSameElementsAs(
            metricsIn(Files.readString(Folders.PROJECT.resolve("docs/reference/metrics.md"))));
  }

  private static void assertAlerts(Prometheus prometheus) {
    assertThat(prometheus.query("ALERTS").findValuesAsText("alertname"))
        .containsExactlyInAnyOrder(
            "SidetrackTaskFailed",
            "SidetrackHolding",
            "SidetrackLagHigh",
            "SidetrackDeadLetters",
            "SidetrackRecordsWaiting",
            "SidetrackNotifierFailing");
    assertThat(prometheus.rules().findValuesAsText("health")).containsOnly("ok");
  }

  private static void assertValues(Prometheus prometheus, DeployedConnector sink) {
    Map.of(
            "sidetrack_delivered_total{%s}", "3",
            "sidetrack_dead_lettered_total{%s}", "1",
            "sidetrack_lag_records{%s}", "10001",
            "(sidetrack_sink_time_seconds_total{%1$s} > 0) < bool sidetrack_last_delivery_age_seconds{%1$s}",
                "1",
            "sidetrack_open_cases{%s,state='dead'}", "1",
            "sidetrack_open_cases{%s,state='waiting'}", "2",
            "sidetrack_open_cases{%s,state='retrying'}", "0",
            "sidetrack_format_read_total{%s,format='bytes'} >= bool 4", "1",
            "(sidetrack_hold_duration_seconds{%s} > 0) < bool 600", "1",
            "(sidetrack_oldest_case_age_seconds{%s} > 0) < bool 600", "1")
        .forEach(
            (query, value) ->
                assertThat(
                        prometheus.value(
                            query.formatted("task='0',connector='" + sink.name() + "'")))
                    .as(query)
                    .isEqualTo(value));
  }

  /** The alert's own time limit is taken out, so that the test need not wait for it. */
  private static void assertOnlyTheHoldKeepsStalledQuiet(Prometheus prometheus) {
    String stalled =
        MonitoringFiles.alerts().findParents("alert").stream()
            .filter(alert -> alert.get("alert").asText().equals("SidetrackStalled"))
            .map(alert -> alert.get("expr").asText().replace("> 120", "> 0"))
            .findFirst()
            .orElseThrow();
    assertThat(prometheus.query(stalled)).isEmpty();
    assertThat(prometheus.value(stalled.replace("unless sidetrack_holding > 0", "")))
        .isEqualTo("10001");
  }

  private static void assertPanels(Prometheus prometheus) {
    for (String query : MonitoringFiles.dashboard().findValuesAsText("expr")) {
      assertThat(
              prometheus.query(query.replace("$connector", ".*").replace("$__rate_interval", "1m")))
          .as(query)
          .isNotEmpty();
    }
  }

  /**
   * A dead letter with two records behind it, a hold with a backlog, a failed task and a receiver
   * that is down.
   */
  private static DeployedConnector stageTrouble(Sandbox box, Worker worker) {
    String orders = box.topic("orders", 1);
    String stuck = box.topic("stuck", 1);
    List.of("a", "b", "c").forEach(k -> box.kafka().send(KafkaTestClient.record(orders, k, "v")));

    Map<String, String> plain =
        ConnectorConfigs.sink(PickySinkConnector.class.getName(), orders, stuck);
    plain.put("file", Folders.scratch("sink").resolve("out").toString());
    plain.put("key.converter", ConnectorConfigs.BYTES_CONVERTER);
    plain.put("header.converter", ConnectorConfigs.BYTES_CONVERTER);
    plain.put("value.converter", FallbackConverter.class.getName());
    plain.put("value.converter.formats", "bytes");
    Map<String, String> wrapped = box.wrap(plain);
    wrapped.put("sidetrack.ordering", "strict");
    wrapped.put("sidetrack.rules", "down");
    wrapped.put("sidetrack.rules.down.when", "topic == '" + stuck + "'");
    wrapped.put("sidetrack.rules.down.verdict", "hold");
    DeployedConnector sink = box.deploy(worker, "sink", wrapped);
    sink.awaitNoLag(orders);
    box.kafka().send(refused(orders));
    box.kafka().send(Collections.nCopies(2, KafkaTestClient.record(orders, "bad", "v")));
    sink.awaitNoLag(orders);
    box.kafka().send(refused(stuck));
    box.kafka().send(Collections.nCopies(10_000, KafkaTestClient.record(stuck, "bad", "v")));

    worker.deploy(box.name("unwrapped"), plain);
    Map<String, String> notifier =
        ConnectorConfigs.sink(NotifySinkConnector.class.getName(), sink.name() + "-events");
    notifier.put("value.converter", ConnectorConfigs.BYTES_CONVERTER);
    notifier.put("routes", "ops");
    notifier.put("routes.ops.webhook.url", worker.api().url() + "/no-such-hook");
    box.deploy(worker, "notify", notifier);
    return sink;
  }

  private static ProducerRecord<byte[], byte[]> refused(String topic) {
    ProducerRecord<byte[], byte[]> record = KafkaTestClient.record(topic, "bad", "v");
    record
        .headers()
        .add(PickySinkConnector.FAIL, KafkaTestClient.bytes(PickySinkConnector.WITH_SQL_STATE));
    return record;
  }
}
