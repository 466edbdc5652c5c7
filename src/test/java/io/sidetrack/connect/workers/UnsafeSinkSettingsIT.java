package io.sidetrack.connect.workers;

import static org.assertj.core.api.Assertions.assertThat;

import io.sidetrack.connect.rig.ConnectorConfigs;
import io.sidetrack.connect.rig.DeployedConnector;
import io.sidetrack.connect.rig.KafkaTestClient;
import io.sidetrack.connect.rig.OnRig;
import io.sidetrack.connect.rig.Sandbox;
import io.sidetrack.connect.testplugins.BigQuerySinkConnector;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** A worker refuses a sink only if it keeps its own offsets. Any other risk gets a warning. */
@OnRig
class UnsafeSinkSettingsIT {
  @Test
  void anUnsafeSettingRunsWithAWarningButBatchModeIsRefused(Sandbox box) {
    String topic = box.topic("orders", 1);
    Map<String, String> plain = ConnectorConfigs.sink(BigQuerySinkConnector.class.getName(), topic);
    plain.put("value.converter", ConnectorConfigs.STRING_CONVERTER);
    plain.put("enableBatchLoad", topic);
    Map<String, String> config = box.wrap(plain);
    box.kafka().send(KafkaTestClient.record(topic, "k", "v"));

    DeployedConnector sink = box.deploy(config);
    sink.awaitNoLag(topic);
    assertThat(sink.log()).contains("delegate.enableBatchLoad is not safe as it is");

    config.put("name", sink.name());
    config.put("delegate.useStorageWriteApi", "true");
    config.put("delegate.enableBatchMode", "true");
    assertThat(sink.worker().api().validate(config).get("delegate.connector.class"))
        .contains("cannot be wrapped", "keeps its own offsets");
  }
}
