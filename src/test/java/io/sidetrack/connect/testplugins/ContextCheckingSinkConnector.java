package io.sidetrack.connect.testplugins;

import java.util.Collection;
import java.util.Map;
import org.apache.kafka.connect.connector.Task;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.sink.SinkTask;

/**
 * {@link BatchJdbcSinkConnector}, but it takes records only with the worker's own task context, as
 * a sink does that reaches into the worker for its consumer. It validates and starts when wrapped,
 * and then fails every record.
 */
public final class ContextCheckingSinkConnector extends SimpleSinkConnector {
  @Override
  public Class<? extends Task> taskClass() {
    return CheckingTask.class;
  }

  public static final class CheckingTask extends SinkTask {
    private final SinkTask writer = new BatchJdbcSinkConnector.BatchTask();

    @Override
    public String version() {
      return "1";
    }

    @Override
    public void start(Map<String, String> config) {
      writer.start(config);
    }

    @Override
    public void put(Collection<SinkRecord> records) {
      if (!records.isEmpty() && !context.getClass().getName().endsWith("WorkerSinkTaskContext")) {
        throw new ClassCastException("The context is not a WorkerSinkTaskContext");
      }
      writer.put(records);
    }

    @Override
    public void stop() {
      writer.stop();
    }
  }
}
