package io.sidetrack.connect.delegate;

import io.sidetrack.connect.verdict.SecretRedactor;
import java.util.Set;
import java.util.function.Supplier;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigValue;
import org.jspecify.annotations.Nullable;

/**
 * Configures a converter, transform or predicate. If the plugin rejects its settings, this finds
 * the config key to report the error under.
 */
final class PluginConfigurer {
  private PluginConfigurer() {}

  /**
   * Runs {@code configure} with the plugin's class loader as the context class loader.
   *
   * @param classKey the key that names the plugin's class. An error is reported under this key
   *     unless the plugin's {@code ConfigDef} rejects a key that the error's message mentions.
   * @throws SettingException if {@code configure} throws
   */
  static void configure(
      String classKey,
      PrefixedConfig pluginKeys,
      Object plugin,
      Supplier<@Nullable ConfigDef> definition,
      Runnable configure) {
    try {
      PluginLoader.runWithClassLoaderOf(plugin, configure);
    } catch (RuntimeException | LinkageError e) {
      SecretRedactor secrets = new SecretRedactor(pluginKeys.connectorConfig(), Set.of());
      String problem = e.getMessage() == null ? e.toString() : e.getMessage();
      ConfigDef configDef = PluginLoader.callWithClassLoaderOf(plugin, definition);
      String key =
          configDef == null
              ? classKey
              : PluginLoader.callWithClassLoaderOf(
                      plugin, () -> configDef.validate(pluginKeys.withoutPrefix()))
                  .stream()
                  .filter(value -> value != null && !value.errorMessages().isEmpty())
                  .map(ConfigValue::name)
                  .filter(problem::contains)
                  .map(pluginKeys::fullKey)
                  .findFirst()
                  .orElse(classKey);
      // The cause is left out, because it may quote a secret and the REST API shows stack traces.
      throw new SettingException(key, secrets.redact(problem));
    }
  }
}
