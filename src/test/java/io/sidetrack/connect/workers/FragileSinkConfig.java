package io.sidetrack.connect.workers;

import io.sidetrack.connect.rig.ConnectorConfigs;
import io.sidetrack.connect.rig.Database;
import io.sidetrack.connect.rig.Sandbox;
import io.sidetrack.connect.testplugins.FragileSinkConnector;
import java.util.Map;

/** The wrapped config of a {@link FragileSinkConnector}. */
final class FragileSinkConfig {
  private FragileSinkConfig() {}

  static Map<String, String> config(Sandbox box, String topic) {
    Database database = box.database();
    Map<String, String> config = ConnectorConfigs.sink(FragileSinkConnector.class.getName(), topic);
    config.put("value.converter", ConnectorConfigs.STRING_CONVERTER);
    config.put(
        "url",
        "%s?user=%s&password=%s".formatted(database.url(), database.name(), database.password()));
    return box.wrap(config);
  }
}
