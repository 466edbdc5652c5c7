package io.sidetrack.connect.delegate;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import io.sidetrack.connect.delivery.port.DeliveryMode;
import io.sidetrack.connect.text.CommaLists;
import io.sidetrack.connect.verdict.SecretRedactor;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.connect.sink.SinkConnector;
import org.apache.kafka.connect.sink.SinkTask;

/**
 * The part of a wrapped connector's config that belongs to the sink: the {@code delegate.} keys,
 * and the few top-level keys that the sink inherits.
 */
public final class DelegateConfig {
  public static final String PREFIX = "delegate.";

  static final String CONNECTOR_CLASS = "connector.class";
  static final List<String> SUBSCRIPTION_KEYS =
      List.of(SinkTask.TOPICS_CONFIG, SinkTask.TOPICS_REGEX_CONFIG);

  private static final String GROUP_OVERRIDE = "consumer.override.group.id";

  private final Map<String, String> wrapperConfig;

  public DelegateConfig(Map<String, String> wrapperConfig) {
    this.wrapperConfig = wrapperConfig;
  }

  /** The whole config of Sidetrack's connector or task. */
  Map<String, String> wrapperConfig() {
    return wrapperConfig;
  }

  PrefixedConfig delegateKeys() {
    return new PrefixedConfig(wrapperConfig, PREFIX);
  }

  /**
   * The config that the sink would have if it ran unwrapped. It inherits {@code name} and {@code
   * tasks.max} unless it sets them, and the subscription unless it has its own. The replay topic is
   * left out of that subscription, because the sink never sees a record under its name.
   */
  public Map<String, String> unwrappedConfig() {
    Map<String, String> unwrapped = delegateKeys().withoutPrefix();
    List<String> inherited =
        SUBSCRIPTION_KEYS.stream().anyMatch(unwrapped::containsKey) ? List.of() : SUBSCRIPTION_KEYS;
    for (List<String> keys : List.of(List.of("name", "tasks.max"), inherited)) {
      keys.stream()
          .filter(wrapperConfig::containsKey)
          .forEach(key -> unwrapped.putIfAbsent(key, wrapperConfig.get(key)));
    }
    String group = wrapperConfig.get(GROUP_OVERRIDE);
    if (group != null && isBuffered()) {
      // A sink that commits by itself must name the same group, which its profile checks.
      unwrapped.put(GROUP_OVERRIDE, group);
    }
    if (!inherited.isEmpty()) {
      replayTopic().ifPresent(topic -> unsubscribe(unwrapped, topic));
    }
    return unwrapped;
  }

  private static void unsubscribe(Map<String, String> config, String topic) {
    config.computeIfPresent(
        SinkTask.TOPICS_CONFIG,
        (key, list) ->
            CommaLists.split(list).stream().filter(t -> !t.equals(topic)).collect(joining(",")));
    config.computeIfPresent(
        SinkTask.TOPICS_REGEX_CONFIG,
        (key, regex) ->
            regex.isBlank() ? regex : "(?!%s$)(?:%s)".formatted(patternOf(topic), regex.strip()));
  }

  /** A regex that matches only this topic. It has no backslash, which each format would escape. */
  public static String patternOf(String topic) {
    return topic.replace(".", "[.]");
  }

  /** Whether the connector has {@code sidetrack.mode=buffered}. */
  public boolean isBuffered() {
    return DeliveryMode.BUFFERED.toString().equalsIgnoreCase(topLevelKeys().get(DeliveryMode.KEY));
  }

  /** The replay topic. It is empty in the confirmed mode, and while the config has no name. */
  public Optional<String> replayTopic() {
    return Optional.ofNullable(topLevelKeys().get("sidetrack.topic.prefix"))
        .or(() -> Optional.ofNullable(topLevelKeys().get("name")))
        .filter(prefix -> isBuffered())
        .map(DeliveryMode::replayTopicOf);
  }

  private PrefixedConfig topLevelKeys() {
    return new PrefixedConfig(wrapperConfig, "");
  }

  /**
   * The key and value converters' settings, for the journal entry that tells other tools how the
   * connector is set up. Secrets are left out, and so are all SSL, SASL and authentication
   * settings.
   */
  public Map<String, String> converterSettingsWithoutSecrets() {
    Map<String, String> settings = new TreeMap<>();
    delegateKeys()
        .withoutPrefix()
        .forEach(
            (key, value) -> {
              if (key.matches("(key|value)\\.converter(\\..*)?")
                  && !key.matches(".*\\.(ssl|sasl|auth)\\..*")
                  && value != null
                  && !SecretRedactor.containsSecret(key, value)) {
                settings.put(key, value);
              }
            });
    return settings;
  }

  /** A new instance of the sink's connector, not yet started. */
  SinkConnector newConnector() {
    return PluginLoader.INSTALLED.newInstance(
        PREFIX + CONNECTOR_CLASS, delegateKeys().get(CONNECTOR_CLASS), SinkConnector.class);
  }

  /** The loader for the sink's task, converters and transforms. */
  PluginLoader pluginLoader() {
    return PluginLoader.forConnector(
        PluginLoader.INSTALLED.findClass(
            PREFIX + CONNECTOR_CLASS, delegateKeys().get(CONNECTOR_CLASS), SinkConnector.class));
  }

  /**
   * A redactor for the config values that look like secrets, and for those that the sink's {@code
   * ConfigDef} declares as passwords.
   */
  SecretRedactor newSecretRedactor() {
    SinkConnector connector = newConnector();
    ConfigDef definition = PluginLoader.callWithClassLoaderOf(connector, connector::config);
    Set<String> passwords =
        definition == null
            ? Set.of()
            : definition.configKeys().values().stream()
                .filter(key -> key.type == ConfigDef.Type.PASSWORD)
                .map(key -> PREFIX + key.name)
                .collect(toSet());
    return new SecretRedactor(wrapperConfig, passwords);
  }
}
