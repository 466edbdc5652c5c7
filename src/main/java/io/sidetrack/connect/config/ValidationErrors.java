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
 * What is wrong with a connector's settings, by key. It holds no values, since the worker would
 * echo them with their secrets resolved.
 */
public final class ValidationErrors {
  private final Map<String, ConfigValue> results = new LinkedHashMap<>();
  private final SecretRedactor secrets;

  /** Starts with the first fault that the definition finds in each setting. */
  public ValidationErrors(ConfigDef definition, Map<String, String> settings) {
    secrets = new SecretRedactor(settings, Set.of());
    definition.names().forEach(this::resultFor);
    for (ConfigValue value : definition.validate(settings)) {
      value.errorMessages().forEach(fault -> addIfFirst(value.name(), fault));
    }
  }

  public void add(String key, String fault) {
    resultFor(key).addErrorMessage(secrets.redact(fault));
  }

  /** For a fault that may only follow from another under the same key. */
  public void addIfFirst(String key, String fault) {
    if (resultFor(key).errorMessages().isEmpty()) {
      add(key, fault);
    }
  }

  public boolean isEmpty() {
    return allMessages().isEmpty();
  }

  /** The answer to Connect's request to validate. */
  public Config toConfig() {
    return new Config(List.copyOf(results.values()));
  }

  /** Throws a {@link ConfigException} that lists every fault, if there is any. */
  public void throwIfAny() {
    if (!isEmpty()) {
      throw new ConfigException(String.join("\n", allMessages()));
    }
  }

  private ConfigValue resultFor(String key) {
    return results.computeIfAbsent(key, WorkerQuirks::validationResultWithoutValue);
  }

  private List<String> allMessages() {
    return results.values().stream().flatMap(value -> value.errorMessages().stream()).toList();
  }
}
