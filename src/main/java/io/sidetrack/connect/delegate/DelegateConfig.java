package io.sidetrack.connect.delegate;

import static java.util.stream.Collectors.toSet;

import io.sidetrack.connect.verdict.SecretRedactor;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.connect.sink.SinkConnector;
import org.apache.kafka.connect.sink.SinkTask;

/** The sink's side of a wrapped connector's config. */
public final class DelegateConfig {
  public static final String PREFIX = "delegate.";

  static final String CONNECTOR_CLASS = "connector.class";
  static final List<String> SUBSCRIPTION_KEYS =
      List.of(SinkTask.TOPICS_CONFIG, SinkTask.TOPICS_REGEX_CONFIG);

  private final Map<String, String> wrapperConfig;

  public DelegateConfig(Map<String, String> wrapper) {
    this.wrapperConfig = wrapper;
  }

  Map<String, String> wrapperConfig() {
    return wrapperConfig;
  }

  PrefixedConfig delegateKeys() {
    return new PrefixedConfig(wrapperConfig, PREFIX);
  }

  /** The config that the sink would have if it ran unwrapped. */
  public Map<String, String> unwrappedConfig() {
    Map<String, String> plain = delegateKeys().withoutPrefix();
    List<String> inherited =
        SUBSCRIPTION_KEYS.stream().anyMatch(plain::containsKey) ? List.of() : SUBSCRIPTION_KEYS;
    for (List<String> keys : List.of(List.of("name", "tasks.max"), inherited)) {
      keys.stream()
          .filter(wrapperConfig::containsKey)
          .forEach(key -> plain.putIfAbsent(key, wrapperConfig.get(key)));
    }
    return plain;
  }

  /** The key and value converters' settings, without any that holds or leads to a secret. */
  public Map<String, String> converterSettingsWithoutSecrets() {
    Map<String, String> formats = new TreeMap<>();
    delegateKeys()
        .withoutPrefix()
        .forEach(
            (key, value) -> {
              if (key.matches("(key|value)\\.converter(\\..*)?")
                  && !key.matches(".*\\.(ssl|sasl|auth)\\..*")
                  && value != null
                  && !SecretRedactor.containsSecret(key, value)) {
                formats.put(key, value);
              }
            });
    return formats;
  }

  /** A new instance of the sink's connector, not yet started. */
  SinkConnector newConnector() {
    return PluginLoader.INSTALLED.newInstance(
        PREFIX + CONNECTOR_CLASS, delegateKeys().get(CONNECTOR_CLASS), SinkConnector.class);
  }

  PluginLoader pluginLoader() {
    return PluginLoader.forConnector(
        PluginLoader.INSTALLED.findClass(
            PREFIX + CONNECTOR_CLASS, delegateKeys().get(CONNECTOR_CLASS), SinkConnector.class));
  }

  /** What looks like a secret, and what the sink declares as a password. */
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
