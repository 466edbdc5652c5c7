package io.sidetrack.connect.testplugins;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.Collection;
import java.util.Map;
import java.util.Properties;
import org.apache.kafka.common.utils.Utils;
import org.apache.kafka.connect.connector.Task;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.errors.ConnectException;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.sink.SinkTask;

/**
 * The JDBC sink that anyone might write: it upserts each batch of orders into {@code table} in one
 * transaction. When that fails it rolls back and throws, and reports no record.
 */
public final class BatchJdbcSinkConnector extends SimpleSinkConnector {
  @Override
  public Class<? extends Task> taskClass() {
    return BatchTask.class;
  }

  public static final class BatchTask extends SinkTask {
    private static final String UPSERT =
        """
        INSERT INTO %s (id, customer, amount, note) VALUES (?, ?, ?, ?) ON CONFLICT (id) DO UPDATE
        SET customer = excluded.customer, amount = excluded.amount, note = excluded.note""";

    private Connection connection;
    private PreparedStatement upsert;

    @Override
    public String version() {
      return "1";
    }

    @Override
    public void start(Map<String, String> config) {
      Properties login = new Properties();
      login.put("user", config.get("connection.username"));
      login.put("password", config.get("connection.password"));
      try {
        connection = new org.postgresql.Driver().connect(config.get("connection.url"), login);
        connection.setAutoCommit(false);
        upsert = connection.prepareStatement(UPSERT.formatted(config.get("table")));
      } catch (SQLException e) {
        throw new ConnectException(e);
      }
    }

    @Override
    public void put(Collection<SinkRecord> records) {
      if (records.isEmpty()) {
        return;
      }
      try {
        for (SinkRecord record : records) {
          Struct order = (Struct) record.value();
          upsert.setLong(1, order.getInt64("id"));
          upsert.setString(2, order.getString("customer"));
          upsert.setLong(3, order.getInt64("amount"));
          upsert.setString(4, order.getString("note"));
          upsert.addBatch();
        }
        upsert.executeBatch();
        connection.commit();
      } catch (SQLException e) {
        Utils.closeQuietly(connection::rollback, "the transaction");
        throw new ConnectException(e);
      }
    }

    @Override
    public void stop() {
      Utils.closeQuietly(connection, "the connection");
    }
  }
}
