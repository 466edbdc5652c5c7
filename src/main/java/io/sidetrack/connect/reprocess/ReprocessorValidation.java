package io.sidetrack.connect.reprocess;

import static io.sidetrack.connect.reprocess.ReprocessorConfig.BOOTSTRAP_SERVERS;
import static io.sidetrack.connect.reprocess.ReprocessorConfig.CONFIG_DEF;
import static io.sidetrack.connect.reprocess.ReprocessorConfig.KAFKA;
import static io.sidetrack.connect.reprocess.ReprocessorConfig.KEY_CONVERTER;
import static io.sidetrack.connect.reprocess.ReprocessorConfig.PREDICATES;
import static io.sidetrack.connect.reprocess.ReprocessorConfig.PREFIX;
import static io.sidetrack.connect.reprocess.ReprocessorConfig.REPAIR;
import static io.sidetrack.connect.reprocess.ReprocessorConfig.TRANSFORMS;
import static io.sidetrack.connect.reprocess.ReprocessorConfig.VALUE_CONVERTER;
import static io.sidetrack.connect.reprocess.ReprocessorConfig.WHERE;
import static java.util.Objects.requireNonNullElse;

import io.sidetrack.connect.config.ByteArrayConverterSettings;
import io.sidetrack.connect.config.ValidationErrors;
import io.sidetrack.connect.format.chain.RecordCodec;
import io.sidetrack.connect.store.ClusterException;
import io.sidetrack.connect.store.tools.ClusterClient;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.config.Config;
import org.apache.kafka.common.config.ConfigException;

/**
 * Validates a reprocessor's config. Besides the reprocessor's own keys, it checks the standard
 * connector settings with which the worker would silently corrupt or drop replays, such as the
 * converters.
 */
public final class ReprocessorValidation {
  private final Map<String, String> settings;
  private final ValidationErrors errors;

  private ReprocessorValidation(Map<String, String> settings) {
    this.settings = settings;
    errors = new ValidationErrors(CONFIG_DEF, settings);
    if (errors.isEmpty()) {
      checkParsedConfig(new ReprocessorConfig(settings));
    }
    checkWorkerSettings();
    settings.keySet().stream()
        .filter(ReprocessorValidation::isUnknownKey)
        .forEach(
            key -> errors.add(key, key + " is not a setting. These are: " + CONFIG_DEF.names()));
  }

  /**
   * Validates the config for the REST API, and tests the cluster's address and the credentials. It
   * does not check that the wrapped connector exists, because the two may be deployed together.
   */
  public static Config validate(Map<String, String> settings) {
    ReprocessorValidation validation = new ReprocessorValidation(settings);
    if (validation.errors.isEmpty()) {
      ReprocessorConfig config = new ReprocessorConfig(settings);
      validation.runCheck(
          BOOTSTRAP_SERVERS,
          () -> ClusterClient.connect(config.clientSettings(), config.name()).close());
    }
    return validation.errors.toConfig();
  }

  /**
   * Parses the config for a task that is starting.
   *
   * @throws ConfigException with a list of every error
   */
  static ReprocessorConfig requireValid(Map<String, String> settings) {
    new ReprocessorValidation(settings).errors.throwIfAny();
    return new ReprocessorConfig(settings);
  }

  private void checkParsedConfig(ReprocessorConfig config) {
    config.findConflicts().forEach(errors::add);
    runCheck(WHERE, config::compileFilter);
    for (String key : List.of(KEY_CONVERTER, VALUE_CONVERTER)) {
      String type = config.optionalString(key);
      if (type != null) {
        Map<String, Object> options = config.originalsWithPrefix(key + '.');
        runCheck(
            key, () -> RecordCodec.forConverter(type, options, key.equals(KEY_CONVERTER)).close());
      }
    }
    if (runCheck(REPAIR, config::parseRepairRules)) {
      runCheck(TRANSFORMS, () -> new ConfiguredCorrection(config).close());
    }
  }

  private void checkWorkerSettings() {
    for (String key : ByteArrayConverterSettings.CONVERTER_KEYS) {
      if (!ByteArrayConverterSettings.isClassNameOrAlias(strippedSetting(key))) {
        errors.add(
            key,
            "Set %s to %s. Any other would change the bytes."
                .formatted(key, ByteArrayConverterSettings.CLASS_NAME));
      }
    }
    if (!strippedSetting("transforms").isEmpty()) {
      errors.add(
          "transforms",
          "The worker would apply these transforms to the raw bytes of replay requests. Put reprocess."
              + " before transforms and predicates, and before each of their keys.");
    }
    if (strippedSetting("errors.tolerance").equalsIgnoreCase("all")) {
      errors.add(
          "errors.tolerance",
          "Remove errors.tolerance=all, under which the worker drops a replay that Kafka refuses.");
    }
  }

  private static boolean isUnknownKey(String key) {
    return (key.startsWith(PREFIX) || key.startsWith("sidetrack."))
        && !CONFIG_DEF.names().contains(key)
        && !key.startsWith(KAFKA)
        && Stream.of(TRANSFORMS, PREDICATES, KEY_CONVERTER, VALUE_CONVERTER)
            .noneMatch(parent -> key.startsWith(parent + '.'));
  }

  private boolean runCheck(String key, Runnable check) {
    try {
      check.run();
      return true;
    } catch (KafkaException e) {
      String advice = e instanceof ClusterException clusterError ? " " + clusterError.advice() : "";
      errors.add(key, e.getMessage() + advice);
      return false;
    }
  }

  private String strippedSetting(String key) {
    return requireNonNullElse(settings.get(key), "").strip();
  }
}
