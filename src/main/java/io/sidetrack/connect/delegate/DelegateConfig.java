package io.sidetrack.connect.delegate;

import static java.util.stream.Collectors.toSet;

import io.sidetrack.connect.verdict.Secrets;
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
  static final List<String> SUBSCRIPTION =
      List.of(SinkTask.TOPICS_CONFIG, SinkTask.TOPICS_REGEX_CONFIG);

  private final Map<String, String> wrapper;

  public DelegateConfig(Map<String, String> wrapper) {
    this.wrapper = wrapper;
  }

  Map<String, String> wrapper() {
    return wrapper;
  }

  Section section() {
    return new Section(wrapper, PREFIX);
  }

  /** The config that the sink would have if it ran unwrapped. */
  public Map<String, String> plain() {
    Map<String, String> plain = section().settings();
    List<String> inherited =
        SUBSCRIPTION.stream().anyMatch(plain::containsKey) ? List.of() : SUBSCRIPTION;
    for (List<String> keys : List.of(List.of("name", "tasks.max"), inherited)) {
      keys.stream()
          .filter(wrapper::containsKey)
          .forEach(key -> plain.putIfAbsent(key, wrapper.get(key)));
    }
    return plain;
  }

  /** The key and value converters' settings, without any that holds or leads to a secret. */
  public Map<String, String> formats() {
    Map<String, String> formats = new TreeMap<>();
    section()
        .settings()
        .forEach(
            (key, value) -> {
              if (key.matches("(key|value)\\.converter(\\..*)?")
                  && !key.matches(".*\\.(ssl|sasl|auth)\\..*")
                  && value != null
                  && !Secrets.holdsSecret(key, value)) {
                formats.put(key, value);
              }
            });
    return formats;
  }

  /** A new instance of the sink's connector, not yet started. */
  SinkConnector newConnector() {
    return Plugins.INSTALLED.create(
        PREFIX + CONNECTOR_CLASS, section().get(CONNECTOR_CLASS), SinkConnector.class);
  }

  Plugins plugins() {
    return Plugins.beside(
        Plugins.INSTALLED.find(
            PREFIX + CONNECTOR_CLASS, section().get(CONNECTOR_CLASS), SinkConnector.class));
  }

  /** What looks like a secret, and what the sink declares as a password. */
  Secrets secrets() {
    SinkConnector connector = newConnector();
    ConfigDef definition = Plugins.call(connector, connector::config);
    Set<String> passwords =
        definition == null
            ? Set.of()
            : definition.configKeys().values().stream()
                .filter(key -> key.type == ConfigDef.Type.PASSWORD)
                .map(key -> PREFIX + key.name)
                .collect(toSet());
    return new Secrets(wrapper, passwords);
  }
}
