package io.sidetrack.connect.config;

import io.sidetrack.connect.verdict.SecretRedactor;
import io.sidetrack.connect.worker.WorkerQuirks;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.common.config.Config;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.config.ConfigValue;

/**
 * Collects the errors in a connector's config by key, for the result of {@code Connector.validate}.
 * The result holds no config values, and secrets are redacted from its messages.
 */
public final class ValidationErrors {
  private final Map<String, ConfigValue> results = new LinkedHashMap<>();
  private final SecretRedactor secrets;

  /** Starts with the first error that the {@code ConfigDef} finds in each setting. */
  public ValidationErrors(ConfigDef definition, Map<String, String> settings) {
    secrets = new SecretRedactor(settings, Set.of());
    definition.names().forEach(this::getOrCreateResult);
    for (ConfigValue value : definition.validate(settings)) {
      value.errorMessages().forEach(message -> addIfFirst(value.name(), message));
    }
  }

  public void add(String key, String message) {
    getOrCreateResult(key).addErrorMessage(secrets.redact(message));
  }

  /**
   * Adds the error only if the key has none yet. Use it for an error that may be a mere consequence
   * of an earlier one.
   */
  public void addIfFirst(String key, String message) {
    if (getOrCreateResult(key).errorMessages().isEmpty()) {
      add(key, message);
    }
  }

  public boolean isEmpty() {
    return allMessages().isEmpty();
  }

  /** The result for {@code Connector.validate} to return. */
  public Config toConfig() {
    return new Config(List.copyOf(results.values()));
  }

  /** Throws a {@link ConfigException} that lists every error, if there are any. */
  public void throwIfAny() {
    if (!isEmpty()) {
      throw new ConfigException(String.join("\n", allMessages()));
    }
  }

  private ConfigValue getOrCreateResult(String key) {
    return results.computeIfAbsent(key, WorkerQuirks::validationResultWithoutValue);
  }

  private List<String> allMessages() {
    return results.values().stream().flatMap(value -> value.errorMessages().stream()).toList();
  }
}
