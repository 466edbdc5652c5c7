package io.sidetrack.connect.cli.wrap;

import static org.apache.kafka.clients.admin.AdminClientConfig.BOOTSTRAP_SERVERS_CONFIG;

import io.sidetrack.connect.config.ByteArrayConverterSettings;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.config.ConfigTransformer;

/**
 * Works out, by Connect's own rules, the converters and client settings that a plain connector
 * inherits from its worker. A plugin cannot read the worker's config, so the wrapped config has to
 * state them.
 */
final class InheritedSettings {
  static final String KAFKA_PREFIX = ConnectorKeys.SIDETRACK + "kafka.";

  /**
   * The consumer settings for reaching the cluster and logging in. A consumer's other settings
   * would not suit Sidetrack's own clients.
   */
  private static final Pattern CONNECTION_KEY =
      Pattern.compile("bootstrap\\.servers|client\\.dns\\.lookup|(security|ssl|sasl)\\..+");

  private static final Pattern SECRET_KEY =
      Pattern.compile(".*(password|secret|jaas\\.config|\\.key|user\\.info|token)");

  private final WorkerSettings worker;
  private final List<String> notes;

  InheritedSettings(WorkerSettings worker, List<String> notes) {
    this.worker = worker;
    this.notes = notes;
  }

  /**
   * Adds to a plain config the converters that it inherits. A connector that names no converter
   * class gets the worker's converter with the worker's options, and Connect ignores the
   * connector's own options for that converter.
   */
  void addConverters(Map<String, String> plain) {
    List<String> inherited =
        ByteArrayConverterSettings.CONVERTER_KEYS.stream()
            .filter(key -> ConnectorKeys.value(plain, key).isEmpty())
            .toList();
    List<String> unknown =
        inherited.stream()
            .filter(key -> !key.equals(ConnectorKeys.HEADER_CONVERTER))
            .filter(key -> ConnectorKeys.value(worker.settings(), key).isEmpty())
            .toList();
    if (!unknown.isEmpty()) {
      throw new ConfigException(
          "The connector takes its %s from the worker, whose settings a plugin cannot see. %s --set %s=CLASS."
              .formatted(
                  String.join(" and ", unknown),
                  worker.isKnown()
                      ? "The worker's file names none, so add"
                      : "Add --worker-config FILE, or",
                  unknown.get(0)));
    }
    inherited.forEach(converter -> inheritConverter(converter, plain));
  }

  private void inheritConverter(String converter, Map<String, String> plain) {
    plain.remove(converter);
    for (String ignored : withPrefixRemoved(converter + '.', plain).keySet()) {
      plain.remove(converter + '.' + ignored);
      notes.add(
          "Dropped %s.%s: Connect ignores it, because the connector names no %s."
              .formatted(converter, ignored, converter));
    }
    String className = ConnectorKeys.value(worker.settings(), converter);
    if (!className.isEmpty()) {
      plain.put(converter, className);
      notes.add("Took %s and its options from the worker: %s.".formatted(converter, className));
      withPrefixRemoved(converter + '.', worker.settings())
          .forEach((option, value) -> copyFromWorker(converter + '.' + option, value, plain));
    } else if (!worker.isKnown()) {
      notes.add(
          "Headers are read with Connect's default converter. If the worker sets header.converter,"
              + " add --worker-config FILE.");
    }
  }

  /**
   * Returns the {@code sidetrack.kafka.*} settings. They come from the worker's consumer settings,
   * then the connector's {@code consumer.override.*} keys, then any {@code sidetrack.kafka.*} keys
   * in the config. A later source overrides an earlier one.
   */
  Map<String, String> resolveClientSettings(Map<String, String> plain) {
    Map<String, String> explicit = withPrefixRemoved(KAFKA_PREFIX, plain);
    Map<String, String> overrides =
        onlyConnectionSettings(withPrefixRemoved(ConnectorKeys.CONSUMER_OVERRIDE, plain));
    overrides.keySet().removeAll(explicit.keySet());
    Map<String, String> fromWorker = new LinkedHashMap<>();
    if (worker.isKnown()) {
      fromWorker.put(
          BOOTSTRAP_SERVERS_CONFIG,
          ConnectorKeys.value(worker.settings(), BOOTSTRAP_SERVERS_CONFIG));
      fromWorker.putAll(onlyConnectionSettings(withPrefixRemoved("consumer.", worker.settings())));
      fromWorker.keySet().removeIf(key -> explicit.containsKey(key) || overrides.containsKey(key));
    }
    noteWhereSettingsCameFrom(fromWorker, "the worker's consumer");
    noteWhereSettingsCameFrom(overrides, ConnectorKeys.CONSUMER_OVERRIDE + '*');

    Map<String, String> settings = new LinkedHashMap<>();
    fromWorker.forEach((key, value) -> copyFromWorker(KAFKA_PREFIX + key, value, settings));
    overrides.forEach((key, value) -> settings.put(KAFKA_PREFIX + key, value));
    explicit.forEach((key, value) -> settings.put(KAFKA_PREFIX + key, value));
    checkClientSettings(settings);
    return settings;
  }

  private void checkClientSettings(Map<String, String> settings) {
    if (ConnectorKeys.value(settings, KAFKA_PREFIX + BOOTSTRAP_SERVERS_CONFIG).isEmpty()) {
      throw new ConfigException(
          "Sidetrack needs the cluster's address, and a plugin cannot see the worker's. Add"
              + " --worker-config FILE, or --bootstrap-server HOST:PORT.");
    }
    if (settings.containsKey(KAFKA_PREFIX + "security.protocol")) {
      return;
    }
    if (worker.securityHidden()) {
      notes.add(
          "Warning: the KafkaConnect resource has TLS or a login, whose settings appear only in its pods."
              + " Give --worker-config a pod's /tmp/strimzi-connect.properties, or set"
              + " sidetrack.kafka.security.protocol and the rest with --set.");
    } else if (!worker.isKnown() || worker.settings().containsKey("security.protocol")) {
      notes.add(
          "Sidetrack will connect without TLS or a login. If the connector's consumer uses them,"
              + " give the same settings under sidetrack.kafka.*.");
    }
  }

  private void noteWhereSettingsCameFrom(Map<String, String> settings, String source) {
    if (!settings.isEmpty()) {
      notes.add(
          "Took %s* from %s: %s."
              .formatted(KAFKA_PREFIX, source, String.join(", ", settings.keySet())));
    }
  }

  /**
   * Copies a worker's setting into the connector's config, and warns if it is a secret in plain
   * text. The copy exposes the secret, because Connect's REST API shows a connector's config but
   * not the worker's.
   */
  private void copyFromWorker(String key, String value, Map<String, String> config) {
    config.put(key, value);
    if (SECRET_KEY.matcher(key).matches()
        && !value.isBlank()
        && !ConfigTransformer.DEFAULT_PATTERN.matcher(value).find()) {
      notes.add(
          "Warning: %s now holds the worker's secret as plain text, which Connect's REST API shows. Put a config provider's reference in its place."
              .formatted(key));
    }
  }

  private static Map<String, String> onlyConnectionSettings(Map<String, String> consumer) {
    consumer.keySet().removeIf(key -> !CONNECTION_KEY.matcher(key).matches());
    return consumer;
  }

  private static Map<String, String> withPrefixRemoved(String prefix, Map<String, String> config) {
    Map<String, String> found = new LinkedHashMap<>();
    config.forEach(
        (key, value) -> {
          if (key.startsWith(prefix)) {
            found.put(key.substring(prefix.length()), value);
          }
        });
    return found;
  }
}
