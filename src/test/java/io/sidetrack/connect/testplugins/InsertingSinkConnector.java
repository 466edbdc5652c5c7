package io.sidetrack.connect.testplugins;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.Collection;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.locks.LockSupport;
import org.apache.kafka.common.utils.Utils;
import org.apache.kafka.connect.connector.Task;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.errors.ConnectException;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.sink.SinkTask;

/**
 * A sink that is neither atomic nor idempotent: it inserts orders into {@code table} one at a time,
 * and throws at the first that fails. Its task does not start while the table is missing. With
 * {@code hang=true}, its put never returns after the first insert.
 */
public final class InsertingSinkConnector extends SimpleSinkConnector {
  @Override
  public Class<? extends Task> taskClass() {
    return InsertingTask.class;
  }

  public static final class InsertingTask extends SinkTask {
    private Connection connection;
    private PreparedStatement insert;
    private boolean hang;

    @Override
    public String version() {
      return "1";
    }

    @Override
    public void start(Map<String, String> config) {
      hang = Boolean.parseBoolean(config.get("hang"));
      Properties login = new Properties();
      login.put("user", config.get("connection.username"));
      login.put("password", config.get("connection.password"));
      try {
        connection = new org.postgresql.Driver().connect(config.get("connection.url"), login);
        insert =
            connection.prepareStatement(
                "INSERT INTO %s (id, customer, amount) VALUES (?, ?, ?)"
                    .formatted(config.get("table")));
        // This has the server parse the statement, and so look for the table.
        insert.getParameterMetaData();
      } catch (SQLException e) {
        stop();
        throw new ConnectException(e);
      }
    }

    @Override
    public void put(Collection<SinkRecord> records) {
      try {
        for (SinkRecord record : records) {
          Struct order = (Struct) record.value();
          insert.setLong(1, order.getInt64("id"));
          insert.setString(2, order.getString("customer"));
          insert.setLong(3, order.getInt64("amount"));
          insert.executeUpdate();
          while (hang) {
            LockSupport.park();
          }
        }
      } catch (SQLException e) {
        throw new ConnectException(e);
      }
    }

    @Override
    public void stop() {
      Utils.closeQuietly(connection, "the connection");
    }
  }
}
