package io.sidetrack.connect.profile;

import java.util.Optional;

/** What the profiles of the JDBC sinks have in common. */
final class JdbcSinks {
  private JdbcSinks() {}

  static boolean hasSharedAlias(UnwrappedConfig config) {
    return config.hasConnectorClass("JdbcSinkConnector", "JdbcSink");
  }

  static Optional<WriteStyle> writeStyle(UnwrappedConfig config) {
    String insertMode = config.lowerCaseValue("insert.mode");
    // Debezium calls the setting primary.key.mode, and the others pk.mode. A config has just one.
    String keyMode = config.lowerCaseValue("primary.key.mode") + config.lowerCaseValue("pk.mode");
    if (insertMode.equals("upsert") && !keyMode.equals("kafka")) {
      return Optional.of(WriteStyle.REPLACES_ROWS);
    }
    boolean changesRows = insertMode.equals("update") || config.isTrue("delete.enabled");
    return changesRows ? Optional.empty() : Optional.of(WriteStyle.APPENDS_ROWS);
  }
}
