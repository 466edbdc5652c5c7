package io.sidetrack.connect;

import static java.util.Objects.requireNonNull;

import io.sidetrack.connect.delegate.DelegateConfig;
import io.sidetrack.connect.delegate.DelegateConnector;
import io.sidetrack.connect.delegate.TaskConfigs;
import io.sidetrack.connect.delivery.port.DeliveryMode;
import io.sidetrack.connect.letter.event.HoldEvents;
import io.sidetrack.connect.sinkconfig.SidetrackSinkConfig;
import io.sidetrack.connect.sinkconfig.SinkConfigValidation;
import io.sidetrack.connect.version.Version;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.Config;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.connect.connector.Task;
import org.apache.kafka.connect.sink.SinkConnector;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Wraps a sink connector, so that a bad record is set aside and an outage is waited out. */
public final class SidetrackSinkConnector extends SinkConnector {
  private static final Logger log = LoggerFactory.getLogger(SidetrackSinkConnector.class);

  private @Nullable DelegateConnector delegate;
  private DeliveryMode mode = DeliveryMode.CONFIRMED;
  private int concurrency = 1;

  @Override
  public String version() {
    return Version.CURRENT;
  }

  @Override
  public ConfigDef config() {
    return new ConfigDef(SidetrackSinkConfig.CONFIG_DEF);
  }

  @Override
  public Config validate(Map<String, String> config) {
    return SinkConfigValidation.validate(config);
  }

  @Override
  public void start(Map<String, String> config) {
    SidetrackSinkConfig parsed = new SidetrackSinkConfig(config);
    mode = parsed.mode();
    concurrency = parsed.concurrency();
    parsed.warnings().forEach(warning -> log.warn("{}: {}", parsed.name(), warning));
    FailureAnnouncer announcer = new FailureAnnouncer(parsed, HoldEvents.CONNECTOR);
    try {
      delegate = new DelegateConnector(parsed.delegateConfig());
      delegate.start(context());
    } catch (RuntimeException | Error e) {
      announcer.announceFailure(e);
      throw e;
    }
    announcer.announceStart(TaskConfigs.tasksMax(config));
  }

  @Override
  public Class<? extends Task> taskClass() {
    return mode == DeliveryMode.BUFFERED ? BufferedSinkTask.class : SidetrackSinkTask.class;
  }

  @Override
  public List<Map<String, String>> taskConfigs(int maxTasks) {
    return requireNonNull(delegate, "the connector has not started")
        .taskConfigs(maxTasks, concurrency);
  }

  /**
   * Asks the sink's connector, which may refuse the change. Open cases are left as they are: each
   * task compares them with the new offset when it opens their partition.
   */
  @Override
  public boolean alterOffsets(Map<String, String> config, Map<TopicPartition, Long> offsets) {
    return new DelegateConnector(new DelegateConfig(config)).alterOffsets(offsets);
  }

  @Override
  public void stop() {
    if (delegate != null) {
      delegate.stop();
    }
  }
}
