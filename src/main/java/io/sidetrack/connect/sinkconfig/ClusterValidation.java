package io.sidetrack.connect.sinkconfig;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.sidetrack.connect.store.ClusterException;
import io.sidetrack.connect.store.task.StoreSettings;
import io.sidetrack.connect.store.tools.ClusterClient;
import io.sidetrack.connect.text.Quoting;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeoutException;
import java.util.function.BiConsumer;
import org.apache.kafka.clients.CommonClientConfigs;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.config.SaslConfigs;
import org.apache.kafka.common.config.SslConfigs;
import org.apache.kafka.common.errors.SslAuthenticationException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Validates a config against the cluster, with the connector's own credentials. It changes nothing
 * there.
 *
 * <p>What cannot be found out in time is no error, so that a config can be changed while Kafka is
 * down. The task makes the same checks, and holds if one fails.
 */
final class ClusterValidation {
  private static final Logger log = LoggerFactory.getLogger(ClusterValidation.class);
  private static final Duration REQUEST_TIMEOUT = Duration.ofSeconds(5);
  private static final Duration TOTAL_TIMEOUT = Duration.ofSeconds(10);

  private final StoreSettings settings;
  private final Queue<Map.Entry<String, String>> errors = new ConcurrentLinkedQueue<>();

  private ClusterValidation(StoreSettings settings) {
    this.settings = settings;
  }

  /** Passes each error to {@code onError}, with the key under which it is to be shown. */
  static void check(StoreSettings settings, BiConsumer<String, String> onError) {
    ClusterValidation validation = new ClusterValidation(settings);
    validation.checkWithinTimeout();
    validation.errors.forEach(error -> onError.accept(error.getKey(), error.getValue()));
  }

  private void checkWithinTimeout() {
    FutureTask<Void> checks = new FutureTask<>(this::connectAndCheck, null);
    Thread thread = new Thread(checks, clientId());
    thread.setDaemon(true);
    thread.start();
    try {
      checks.get(TOTAL_TIMEOUT.toMillis(), MILLISECONDS);
    } catch (ExecutionException e) {
      warnIncomplete(
          e.getCause() instanceof ClusterException failure
              ? failure.getMessage() + " " + failure.advice()
              : "The check failed with " + String.valueOf(e.getCause()).split(":", 2)[0] + ".");
    } catch (TimeoutException e) {
      warnIncomplete("Kafka's answers took over " + TOTAL_TIMEOUT.toSeconds() + " s.");
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } finally {
      // The interrupted thread closes its clients.
      checks.cancel(true);
    }
  }

  private void connectAndCheck() {
    Map<String, Object> client = new HashMap<>(settings.client());
    client.put(CommonClientConfigs.DEFAULT_API_TIMEOUT_MS_CONFIG, (int) REQUEST_TIMEOUT.toMillis());
    ClusterClient cluster;
    try {
      cluster = ClusterClient.connect(client, clientId());
    } catch (ClusterException e) {
      if (e.isTransient() || isUnresolvedHost(e)) {
        throw e;
      }
      addError(SinkConfigKeys.KAFKA_CLIENT_PREFIX + clientSettingToBlame(e), e);
      return;
    }
    try (cluster) {
      new TopicValidation(cluster, settings, this::addError).checkAll();
    }
  }

  /** Kafka's clients report this as a mistake in the config, but a name may resolve later. */
  private static boolean isUnresolvedHost(ClusterException e) {
    return e.getCause() instanceof ConfigException cause
        && String.valueOf(cause.getMessage()).contains("No resolvable bootstrap");
  }

  private static String clientSettingToBlame(ClusterException e) {
    if (e.getCause() instanceof SslAuthenticationException) {
      return SslConfigs.SSL_TRUSTSTORE_LOCATION_CONFIG;
    }
    return e.isLoginRefused()
        ? SaslConfigs.SASL_JAAS_CONFIG
        : CommonClientConfigs.BOOTSTRAP_SERVERS_CONFIG;
  }

  private void addError(String key, ClusterException e) {
    errors.add(Map.entry(key, e.getMessage() + " " + e.advice()));
  }

  private void warnIncomplete(String why) {
    log.warn(
        "The topics and ACLs of connector {} were not all checked, which its tasks will do. {}",
        Quoting.forLog(settings.connector()),
        why);
  }

  private String clientId() {
    return "sidetrack-" + settings.connector() + "-validation";
  }
}
