package io.sidetrack.connect.testplugins;

import static java.util.stream.Collectors.joining;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.utils.Utils;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.sink.SinkRecord;
import org.postgresql.ds.PGSimpleDataSource;

/** The PostgreSQL side of {@link HabitSinkTask}. It commits each row, and reconnects as needed. */
final class UpsertTable {
  private final Map<String, String> config;
  private Connection connection;

  UpsertTable(Map<String, String> config) {
    this.config = config;
  }

  static boolean isConnectionLost(SQLException error) {
    return String.valueOf(error.getSQLState()).matches("(08|57|28).*");
  }

  Connection connect() throws SQLException {
    if (connection == null || connection.isClosed()) {
      PGSimpleDataSource database = new PGSimpleDataSource();
      database.setUrl(config.get("url"));
      connection = database.getConnection(config.get("user"), config.get("password"));
    }
    return connection;
  }

  void upsert(SinkRecord record) throws SQLException {
    Struct row = (Struct) record.value();
    List<String> columns = row.schema().fields().stream().map(Field::name).toList();
    String sql =
        "INSERT INTO %s (%s) VALUES (%s) ON CONFLICT (id) DO UPDATE SET %s"
            .formatted(
                record.originalTopic(),
                String.join(", ", columns),
                String.join(", ", Collections.nCopies(columns.size(), "?")),
                columns.stream().map(name -> name + " = excluded." + name).collect(joining(", ")));
    try (PreparedStatement upsert = connect().prepareStatement(sql)) {
      for (int i = 0; i < columns.size(); i++) {
        upsert.setObject(i + 1, row.get(columns.get(i)));
      }
      upsert.execute();
    }
  }

  /** The offsets that are stored for these partitions. A new sink has none. */
  Map<TopicPartition, Long> storedOffsets(Collection<TopicPartition> partitions)
      throws SQLException {
    Map<TopicPartition, Long> offsets = new HashMap<>();
    try (Statement statement = connect().createStatement()) {
      statement.execute("CREATE TABLE IF NOT EXISTS offsets (name text PRIMARY KEY, next bigint)");
      ResultSet rows = statement.executeQuery("SELECT name, next FROM offsets");
      while (rows.next()) {
        for (TopicPartition partition : partitions) {
          if (partition.toString().equals(rows.getString(1))) {
            offsets.put(partition, rows.getLong(2));
          }
        }
      }
    }
    return offsets;
  }

  void storeOffset(TopicPartition partition, long next) throws SQLException {
    String sql =
        "INSERT INTO offsets VALUES (?, ?) ON CONFLICT (name) DO UPDATE SET next = excluded.next";
    try (PreparedStatement upsert = connect().prepareStatement(sql)) {
      upsert.setString(1, partition.toString());
      upsert.setLong(2, next);
      upsert.execute();
    }
  }

  void close() {
    Utils.closeQuietly(connection, "the connection");
  }
}
