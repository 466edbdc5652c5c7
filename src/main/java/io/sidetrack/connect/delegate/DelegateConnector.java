package io.sidetrack.connect.delegate;

import com.google.common.base.Throwables;
import io.sidetrack.connect.profile.SinkProfiles;
import io.sidetrack.connect.profile.UnwrappedConfig;
import io.sidetrack.connect.verdict.SecretRedactor;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.errors.ConnectException;
import org.apache.kafka.connect.sink.SinkConnector;
import org.apache.kafka.connect.sink.SinkConnectorContext;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs the user's sink connector inside Sidetrack's. The REST API shows a connector's exceptions,
 * so an exception whose stack trace contains a secret is replaced by a redacted copy.
 */
public final class DelegateConnector {
  private static final Logger log = LoggerFactory.getLogger(DelegateConnector.class);

  private final DelegateConfig config;
  private final SinkConnector connector;
  private final SecretRedactor secrets;

  public DelegateConnector(DelegateConfig config) {
    this.config = config;
    this.connector = config.newConnector();
    this.secrets = config.newSecretRedactor();
  }

  public void start(SinkConnectorContext context) {
    // In the buffered mode, each of these warnings is an error that has already stopped the start.
    if (!config.isBuffered()) {
      SinkProfiles.warningsAbout(new UnwrappedConfig(config.unwrappedConfig()))
          .forEach(warning -> log.warn("{}: {}", config.wrapperConfig().get("name"), warning));
    }
    callAndRedactErrors(
        () -> {
          connector.initialize(context);
          connector.start(config.unwrappedConfig());
          return connector;
        });
  }

  /**
   * Returns a config for each of Sidetrack's tasks. Each has the config of one of the sink's tasks
   * packed into it: see {@link TaskConfigs}.
   */
  public List<Map<String, String>> taskConfigs(int maxTasks) {
    List<Map<String, String>> tasks = callAndRedactErrors(() -> connector.taskConfigs(maxTasks));
    Class<?> taskClass = callAndRedactErrors(connector::taskClass);
    return IntStream.range(0, tasks.size())
        .mapToObj(id -> TaskConfigs.pack(config, id, taskClass, tasks.get(id)))
        .toList();
  }

  /** Passes the change on, but for that of the replay topic, which the sink does not know. */
  public boolean alterOffsets(Map<TopicPartition, Long> offsets) {
    Map<TopicPartition, Long> ofSources = new HashMap<>(offsets);
    config
        .replayTopic()
        .ifPresent(topic -> ofSources.keySet().removeIf(each -> each.topic().equals(topic)));
    return callAndRedactErrors(() -> connector.alterOffsets(config.unwrappedConfig(), ofSources));
  }

  public void stop() {
    PluginLoader.runWithClassLoaderOf(connector, connector::stop);
  }

  private <T> T callAndRedactErrors(Supplier<T> call) {
    try {
      return PluginLoader.callWithClassLoaderOf(connector, call);
    } catch (RuntimeException e) {
      String trace = Throwables.getStackTraceAsString(e);
      String redacted = secrets.redact(trace);
      throw redacted.equals(trace) ? e : new ConnectException(redacted);
    }
  }
}
