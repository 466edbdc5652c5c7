package io.sidetrack.connect.testplugins;

import java.sql.SQLException;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.kafka.connect.connector.Task;
import org.apache.kafka.connect.errors.ConnectException;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.sink.SinkTask;

/** One of its tasks refuses every record, and the others take them all and write nothing. */
public final class OneBadTaskSinkConnector extends SimpleSinkConnector {
  /** The number of the task that refuses records. */
  public static final String BAD_TASK = "bad.task";

  public static final String MESSAGE = "message";
  public static final String SQL_STATE = "22999";

  @Override
  public Class<? extends Task> taskClass() {
    return MaybeBadTask.class;
  }

  @Override
  public List<Map<String, String>> taskConfigs(int maxTasks) {
    Map<String, String> bad = super.taskConfigs(1).get(0);
    Map<String, String> good = new HashMap<>(bad);
    int badTask = Integer.parseInt(good.remove(BAD_TASK));
    return IntStream.range(0, maxTasks).mapToObj(task -> task == badTask ? bad : good).toList();
  }

  public static final class MaybeBadTask extends SinkTask {
    private Map<String, String> config;

    @Override
    public String version() {
      return "1";
    }

    @Override
    public void start(Map<String, String> config) {
      this.config = config;
    }

    @Override
    public void put(Collection<SinkRecord> records) {
      if (config.containsKey(BAD_TASK) && !records.isEmpty()) {
        throw new ConnectException(new SQLException(config.get(MESSAGE), SQL_STATE));
      }
    }

    @Override
    public void stop() {}
  }
}
