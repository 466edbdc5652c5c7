package io.sidetrack.connect.reprocess;

import io.sidetrack.connect.rig.ConnectorConfigs;
import io.sidetrack.connect.rig.DeployedConnector;
import io.sidetrack.connect.rig.Sandbox;
import io.sidetrack.connect.store.tools.ClusterClient;
import io.sidetrack.connect.triage.admin.DlqAdmin;
import io.sidetrack.connect.triage.query.ConnectorStatus;
import io.sidetrack.connect.triage.query.WrappedConnector;
import java.util.Map;
import java.util.TreeMap;

/** What the reprocessor's tests share. */
final class Reprocessors {
  private static final String FINISHED = "has finished its run. ";

  private Reprocessors() {}

  /** Takes pairs of key and value, with the keys given without their {@code reprocess.} prefix. */
  static Map<String, String> config(Sandbox box, String... settings) {
    Map<String, String> config = new TreeMap<>();
    config.put("connector.class", "io.sidetrack.connect.ReprocessorSourceConnector");
    config.put("key.converter", ConnectorConfigs.BYTES_CONVERTER);
    config.put("value.converter", ConnectorConfigs.BYTES_CONVERTER);
    config.put("header.converter", ConnectorConfigs.BYTES_CONVERTER);
    box.broker().clientSettings().forEach((key, v) -> config.put("sidetrack.kafka." + key, v));
    for (int i = 0; i < settings.length; i += 2) {
      config.put("reprocess." + settings[i], settings[i + 1]);
    }
    return config;
  }

  /**
   * Waits until the worker's log shows that many finished runs, and returns the last run's summary.
   */
  static String awaitRun(DeployedConnector reprocessor, int number) {
    String[] runs =
        reprocessor.await().until(() -> reprocessor.log().split(FINISHED), r -> r.length > number);
    return runs[number].lines().findFirst().orElseThrow();
  }

  static ConnectorStatus status(Sandbox box, DeployedConnector sink) {
    try (ClusterClient cluster = ClusterClient.connect(box.broker().clientSettings(), "test");
        DlqAdmin dlqAdmin =
            DlqAdmin.open(cluster, WrappedConnector.find(cluster, sink.name()), Map.of())) {
      return dlqAdmin.readStatus();
    }
  }
}
