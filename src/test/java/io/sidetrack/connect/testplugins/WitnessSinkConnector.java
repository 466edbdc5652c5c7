package io.sidetrack.connect.testplugins;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.utils.Utils;
import org.apache.kafka.connect.connector.Task;
import org.apache.kafka.connect.errors.ConnectException;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.sink.SinkTask;
import org.postgresql.ds.PGSimpleDataSource;

/**
 * Records in PostgreSQL each record that is put to it, with the time by the worker's clock. Each
 * batch goes into the table {@code tried}, and then, all or nothing, into the table {@code landed},
 * which may refuse it.
 */
public final class WitnessSinkConnector extends SimpleSinkConnector {
  @Override
  public Class<? extends Task> taskClass() {
    return WitnessTask.class;
  }

  public static final class WitnessTask extends SinkTask {
    private Connection connection;

    @Override
    public String version() {
      return "1";
    }

    @Override
    public void start(Map<String, String> config) {
      PGSimpleDataSource database = new PGSimpleDataSource();
      database.setUrl(config.get("url"));
      try {
        connection = database.getConnection(config.get("user"), config.get("password"));
        connection.setAutoCommit(false);
      } catch (SQLException e) {
        throw new ConnectException(e);
      }
    }

    @Override
    public void put(Collection<SinkRecord> records) {
      long now = System.currentTimeMillis();
      try {
        if (!records.isEmpty()) {
          insert("tried", records, now);
          insert("landed", records, now);
        }
      } catch (SQLException e) {
        throw new ConnectException(e);
      }
    }

    private void insert(String table, Collection<SinkRecord> records, long now)
        throws SQLException {
      try (PreparedStatement insert =
          connection.prepareStatement(
              "INSERT INTO "
                  + table
                  + " (value, origin, stamp, headers, at, pid) VALUES (?, ?, ?, ?, ?, ?)")) {
        for (SinkRecord record : records) {
          List<String> headers = new ArrayList<>();
          record.headers().forEach(header -> headers.add(header.key() + "=" + header.value()));
          insert.setString(1, (String) record.value());
          insert.setString(
              2, record.topic() + "-" + record.kafkaPartition() + "@" + record.kafkaOffset());
          insert.setLong(3, record.timestamp());
          insert.setString(4, String.join(",", headers));
          insert.setLong(5, now);
          insert.setLong(6, ProcessHandle.current().pid());
          insert.execute();
        }
        connection.commit();
      } catch (SQLException e) {
        connection.rollback();
        throw e;
      }
    }

    @Override
    public void stop() {
      Utils.closeQuietly(connection, "the connection");
    }
  }
}
