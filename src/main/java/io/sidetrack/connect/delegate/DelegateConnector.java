package io.sidetrack.connect.delegate;

import com.google.common.base.Throwables;
import io.sidetrack.connect.verdict.Secrets;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.errors.ConnectException;
import org.apache.kafka.connect.sink.SinkConnector;
import org.apache.kafka.connect.sink.SinkConnectorContext;

/** The user's sink connector. The worker shows its exceptions, so they lose their secrets here. */
public final class DelegateConnector {
  private final DelegateConfig config;
  private final SinkConnector connector;
  private final Secrets secrets;

  public DelegateConnector(DelegateConfig config) {
    this.config = config;
    this.connector = config.newConnector();
    this.secrets = config.secrets();
  }

  public void start(SinkConnectorContext context) {
    call(
        () -> {
          connector.initialize(context);
          connector.start(config.plain());
          return connector;
        });
  }

  /** Our task configs, each with one of the sink's inside. */
  public List<Map<String, String>> taskConfigs(int maxTasks) {
    List<Map<String, String>> tasks = call(() -> connector.taskConfigs(maxTasks));
    Class<?> taskClass = call(connector::taskClass);
    return IntStream.range(0, tasks.size())
        .mapToObj(id -> TaskConfigs.pack(config, id, taskClass, tasks.get(id)))
        .toList();
  }

  public boolean alterOffsets(Map<TopicPartition, Long> offsets) {
    return call(() -> connector.alterOffsets(config.plain(), offsets));
  }

  public void stop() {
    Plugins.run(connector, connector::stop);
  }

  private <T> T call(Supplier<T> call) {
    try {
      return Plugins.call(connector, call);
    } catch (RuntimeException e) {
      String trace = Throwables.getStackTraceAsString(e);
      String clean = secrets.scrub(trace);
      throw clean.equals(trace) ? e : new ConnectException(clean);
    }
  }
}
