package io.sidetrack.connect.delegate;

import io.sidetrack.connect.verdict.SecretRedactor;
import java.util.Set;
import java.util.function.Supplier;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigValue;
import org.jspecify.annotations.Nullable;

/** Configures a converter, transform or predicate, and finds the key to blame if it refuses. */
final class PluginConfigurer {
  private PluginConfigurer() {}

  /**
   * Runs {@code configure} in the plugin's class loader.
   *
   * @param classKey takes the blame when the plugin's definition faults no key of its own
   */
  static void configure(
      String classKey,
      PrefixedConfig own,
      Object plugin,
      Supplier<@Nullable ConfigDef> definition,
      Runnable configure) {
    try {
      PluginLoader.runWithClassLoaderOf(plugin, configure);
    } catch (RuntimeException | LinkageError e) {
      SecretRedactor secrets = new SecretRedactor(own.connectorConfig(), Set.of());
      String problem = e.getMessage() == null ? e.toString() : e.getMessage();
      ConfigDef keys = PluginLoader.callWithClassLoaderOf(plugin, definition);
      String key =
          keys == null
              ? classKey
              : PluginLoader.callWithClassLoaderOf(plugin, () -> keys.validate(own.withoutPrefix()))
                  .stream()
                  .filter(value -> value != null && !value.errorMessages().isEmpty())
                  .map(ConfigValue::name)
                  .filter(problem::contains)
                  .map(own::fullKey)
                  .findFirst()
                  .orElse(classKey);
      // The cause is left out: it may quote a secret, and the REST API shows a task's trace.
      throw new SettingException(key, secrets.redact(problem));
    }
  }
}
