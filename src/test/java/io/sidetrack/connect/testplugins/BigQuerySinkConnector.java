package io.sidetrack.connect.testplugins;

import java.util.Collection;
import java.util.Map;
import org.apache.kafka.connect.connector.Task;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.sink.SinkTask;

/** Takes every record and writes none. It has BigQuery's alias, and so gets BigQuery's profile. */
public final class BigQuerySinkConnector extends SimpleSinkConnector {
  @Override
  public Class<? extends Task> taskClass() {
    return DiscardingTask.class;
  }

  public static final class DiscardingTask extends SinkTask {
    @Override
    public String version() {
      return "1";
    }

    @Override
    public void start(Map<String, String> config) {}

    @Override
    public void put(Collection<SinkRecord> records) {}

    @Override
    public void stop() {}
  }
}
