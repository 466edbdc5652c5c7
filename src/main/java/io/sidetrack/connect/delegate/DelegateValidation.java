package io.sidetrack.connect.delegate;

import static io.sidetrack.connect.delegate.DelegateConfig.CONNECTOR_CLASS;
import static io.sidetrack.connect.delegate.DelegateConfig.PREFIX;

import io.sidetrack.connect.verdict.SecretRedactor;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import org.apache.kafka.common.config.Config;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.connect.sink.SinkConnector;
import org.apache.kafka.connect.sink.SinkRecord;

/**
 * Validates the {@code delegate.} keys. It calls the sink's own {@code validate}, and loads and
 * configures the sink's converters and transforms.
 */
public final class DelegateValidation {
  private static final String CLASS_KEY = PREFIX + CONNECTOR_CLASS;

  /**
   * Matches the keys that belong at the top level of the config, where the worker or Sidetrack
   * reads them. They are not reported as lacking the {@code delegate.} prefix, even if the sink
   * declares a key of the same name.
   */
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

  /** Gives {@code errors} the full key and the message of each mistake, with secrets redacted. */
  public static void check(DelegateConfig config, BiConsumer<String, String> errors) {
    if (config.unwrappedConfig().getOrDefault(CONNECTOR_CLASS, "").contains("SidetrackSink")) {
      errors.accept(CLASS_KEY, "Give the class of the sink itself: Sidetrack cannot wrap itself.");
    } else {
      new DelegateValidation(config, errors)
          .runAndReportExceptions(() -> checkWithPlugins(config, errors));
    }
  }

  private static void checkWithPlugins(DelegateConfig config, BiConsumer<String, String> errors) {
    SinkConnector connector = config.newConnector();
    SecretRedactor secrets = config.newSecretRedactor();
    DelegateValidation validation =
        new DelegateValidation(config, (key, error) -> errors.accept(key, secrets.redact(error)));
    PluginLoader pluginLoader = config.pluginLoader();
    validation.runAndReportExceptions(() -> validation.runSinkValidation(connector));
    validation.runAndReportExceptions(() -> validation.reportUnprefixedKeys(connector));
    validation.runAndReportExceptions(
        () -> new DelegateConverters(config.delegateKeys(), pluginLoader).close());
    validation.runAndReportExceptions(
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

  /**
   * Reports an error for each setting of the sink that lacks the {@code delegate.} prefix. Nothing
   * reads such a key, so the sink would silently use its default.
   */
  private void reportUnprefixedKeys(SinkConnector connector) {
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

  private void runAndReportExceptions(Runnable check) {
    try {
      check.run();
    } catch (SettingException e) {
      errors.accept(e.key(), String.valueOf(e.getMessage()));
    } catch (RuntimeException | LinkageError e) {
      // A failed class initialiser, as with clashing jars, has its whole story in the cause.
      String cause = e.getCause() == null ? "" : ", caused by " + e.getCause();
      errors.accept(CLASS_KEY, "The sink could not check its settings: " + e + cause);
    }
  }
}
