package io.sidetrack.connect.delegate;

import com.google.common.base.Throwables;
import io.sidetrack.connect.profile.SinkProfiles;
import io.sidetrack.connect.profile.UnwrappedConfig;
import io.sidetrack.connect.verdict.SecretRedactor;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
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
   * Returns a config for each of Sidetrack's tasks. Each has the configs of up to {@code
   * concurrency} of the sink's tasks packed into it: see {@link TaskConfigs}. The sink's connector
   * makes all of those, so that each task has its own id, and so that a sink that allows only a few
   * tasks gets no more.
   */
  public List<Map<String, String>> taskConfigs(int maxTasks, int concurrency) {
    int wanted = (int) Math.min((long) maxTasks * concurrency, Integer.MAX_VALUE);
    List<Map<String, String>> sinkTasks = callAndRedactErrors(() -> connector.taskConfigs(wanted));
    Class<?> taskClass = callAndRedactErrors(connector::taskClass);
    if (concurrency > 1 && sinkTasks.size() < wanted) {
      log.warn(
          "The sink allows only {} tasks, and not the {} that tasks.max and sidetrack.concurrency ask for",
          sinkTasks.size(),
          wanted);
    }
    // A sink that makes more tasks than it is asked for gets them all, as it would unwrapped.
    int tasks = sinkTasks.size() > wanted ? sinkTasks.size() : Math.min(maxTasks, sinkTasks.size());
    List<Map<String, String>> packed = new ArrayList<>();
    for (int id = 0; id < tasks; id++) {
      List<Map<String, String>> ofSubtasks = new ArrayList<>();
      for (int i = id; i < sinkTasks.size(); i += tasks) {
        ofSubtasks.add(sinkTasks.get(i));
      }
      packed.add(TaskConfigs.pack(config, id, taskClass, ofSubtasks));
    }
    return packed;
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
