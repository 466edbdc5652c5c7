package io.sidetrack.connect.delegate;

import static io.sidetrack.connect.delegate.DelegateConfig.CONNECTOR_CLASS;
import static io.sidetrack.connect.delegate.DelegateConfig.PREFIX;

import io.sidetrack.connect.config.OffsetOwners;
import io.sidetrack.connect.verdict.SecretRedactor;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import org.apache.kafka.common.config.Config;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.connect.sink.SinkConnector;
import org.apache.kafka.connect.sink.SinkRecord;

/** Finds what is wrong with the {@code delegate.} keys, by asking the plugins that read them. */
public final class DelegateValidation {
  private static final String CLASS_KEY = PREFIX + CONNECTOR_CLASS;

  /** The worker or the wrapper reads these at the top level, whether or not the sink has them. */
  private static final String TOP_LEVEL =
      "name|topics|topics\\.regex|tasks\\..*|connector\\..*|errors\\..*|config\\..*"
          + "|(key|value|header)\\.converter|transforms.*|predicates.*|(consumer|producer|admin)\\..*";

  private static final String CONVERTER_SETTING =
      "(key|value|header)\\.converter\\.(?!plugin\\.version$).+";

  private final DelegateConfig config;
  private final BiConsumer<String, String> errors;

  private DelegateValidation(DelegateConfig config, BiConsumer<String, String> errors) {
    this.config = config;
    this.errors = errors;
  }

  /** Hands each fault to {@code errors}, with its whole key and without secrets. */
  public static void check(DelegateConfig config, BiConsumer<String, String> errors) {
    if (OffsetOwners.owns(config.unwrappedConfig())) {
      errors.accept(CLASS_KEY, "This sink cannot be wrapped. " + OffsetOwners.ADVICE);
    } else if (config
        .unwrappedConfig()
        .getOrDefault(CONNECTOR_CLASS, "")
        .contains("SidetrackSink")) {
      errors.accept(CLASS_KEY, "Give the class of the sink itself: Sidetrack cannot wrap itself.");
    } else {
      new DelegateValidation(config, errors).runCheck(() -> checkInstalled(config, errors));
    }
  }

  private static void checkInstalled(DelegateConfig config, BiConsumer<String, String> errors) {
    SinkConnector connector = config.newConnector();
    SecretRedactor secrets = config.newSecretRedactor();
    DelegateValidation validation =
        new DelegateValidation(config, (key, error) -> errors.accept(key, secrets.redact(error)));
    PluginLoader pluginLoader = config.pluginLoader();
    validation.runCheck(() -> validation.runSinkValidation(connector));
    validation.runCheck(() -> validation.findUnprefixedKeys(connector));
    validation.runCheck(() -> new DelegateConverters(config.delegateKeys(), pluginLoader).close());
    validation.runCheck(
        () -> new TransformChain<SinkRecord>(config.wrapperConfig(), PREFIX, pluginLoader).close());
  }

  private void runSinkValidation(SinkConnector connector) {
    Config answer =
        PluginLoader.callWithClassLoaderOf(
            connector, () -> connector.validate(config.unwrappedConfig()));
    if (answer != null) {
      answer.configValues().stream()
          .filter(value -> value != null)
          .forEach(
              value -> value.errorMessages().forEach(e -> errors.accept(PREFIX + value.name(), e)));
    }
  }

  /** Nothing reads such a key, so the sink would silently run on its default. */
  private void findUnprefixedKeys(SinkConnector connector) {
    ConfigDef definition = PluginLoader.callWithClassLoaderOf(connector, connector::config);
    Set<String> sinkKeys = definition == null ? Set.of() : definition.names();
    Map<String, String> wrapper = config.wrapperConfig();
    for (String key : wrapper.keySet()) {
      boolean forSink =
          key.matches(CONVERTER_SETTING) || (sinkKeys.contains(key) && !key.matches(TOP_LEVEL));
      if (forSink && !wrapper.containsKey(PREFIX + key)) {
        errors.accept(key, "The sink does not see this setting. Rename it " + PREFIX + key + ".");
      }
    }
  }

  private void runCheck(Runnable check) {
    try {
      check.run();
    } catch (SettingException e) {
      errors.accept(e.key(), String.valueOf(e.getMessage()));
    } catch (RuntimeException | LinkageError e) {
      errors.accept(CLASS_KEY, "The sink could not check its settings: " + e);
    }
  }
}
