package io.sidetrack.connect.testplugins;

import java.lang.reflect.Method;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.kafka.common.MetricName;
import org.apache.kafka.common.metrics.Sensor;
import org.apache.kafka.common.metrics.stats.CumulativeCount;
import org.apache.kafka.connect.connector.Task;
import org.apache.kafka.connect.errors.ConnectException;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.sink.SinkTask;
import org.apache.kafka.connect.sink.SinkTaskContext;
import org.slf4j.LoggerFactory;

/**
 * A sink that allows three tasks, and numbers them. Each task counts its records in a plugin
 * metric, which needs a worker from 4.1 on, and logs its number once it has added the metric.
 */
public final class MeteredSinkConnector extends SimpleSinkConnector {
  public static final String STARTED = "Metered task has started: ";

  private static final int MAX_TASKS = 3;

  @Override
  public Class<? extends Task> taskClass() {
    return MeteredTask.class;
  }

  @Override
  public List<Map<String, String>> taskConfigs(int maxTasks) {
    return IntStream.range(0, Math.min(maxTasks, MAX_TASKS))
        .<Map<String, String>>mapToObj(
            number -> {
              Map<String, String> config = new HashMap<>(super.taskConfigs(1).get(0));
              config.put("number", Integer.toString(number));
              return config;
            })
        .toList();
  }

  public static final class MeteredTask extends SinkTask {
    private Sensor records;

    @Override
    public String version() {
      return "1";
    }

    @Override
    public void start(Map<String, String> config) {
      try {
        Method getter = SinkTaskContext.class.getMethod("pluginMetrics");
        Object metrics = getter.invoke(context);
        Class<?> api = getter.getReturnType();
        Object name =
            api.getMethod("metricName", String.class, String.class, LinkedHashMap.class)
                .invoke(metrics, "records", "The records put.", new LinkedHashMap<>());
        records = (Sensor) api.getMethod("addSensor", String.class).invoke(metrics, "records");
        records.add((MetricName) name, new CumulativeCount());
      } catch (ReflectiveOperationException e) {
        throw new ConnectException(e);
      }
      LoggerFactory.getLogger(MeteredTask.class).warn("{}{}", STARTED, config.get("number"));
    }

    @Override
    public void put(Collection<SinkRecord> batch) {
      batch.forEach(record -> records.record());
    }

    @Override
    public void stop() {}
  }
}
