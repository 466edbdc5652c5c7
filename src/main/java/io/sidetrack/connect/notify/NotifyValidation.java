package io.sidetrack.connect.notify;

import io.sidetrack.connect.config.ByteArrayConverterSettings;
import io.sidetrack.connect.config.ValidationErrors;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.common.config.Config;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigException;

/**
 * Validates the notify connector's settings. The checks are strict, because the only symptom of
 * most mistakes would be that no notification arrives.
 */
public final class NotifyValidation {
  private static final List<String> SETTING_PREFIXES =
      List.of("routes.", "digest.", "cli.", "email.", "smtp.", "webhook.");
  private static final Set<String> STRING_CONVERTER_NAMES =
      Set.of("org.apache.kafka.connect.storage.StringConverter", "StringConverter", "String");

  private final ValidationErrors errors;

  private NotifyValidation(Map<String, String> settings) {
    ConfigDef definition = NotifyConfig.definitionFor(settings);
    errors = new ValidationErrors(definition, settings);
    if (errors.isEmpty()) {
      checkCombinations(new NotifyConfig(settings));
    }
    for (String key : settings.keySet()) {
      if (SETTING_PREFIXES.stream().anyMatch(key::startsWith)
          && !definition.names().contains(key)) {
        errors.add(key, unknownKeyMessage(key));
      }
    }
    checkConverter("key.converter", settings);
    checkConverter("value.converter", settings);
  }

  public static Config validate(Map<String, String> settings) {
    return new NotifyValidation(settings).errors.toConfig();
  }

  /** Throws a {@link ConfigException} that lists every error, if there is any. */
  public static void requireValid(Map<String, String> settings) {
    new NotifyValidation(settings).errors.throwIfAny();
  }

  private void checkCombinations(NotifyConfig config) {
    if (config.routes().isEmpty()) {
      errors.add(NotifyConfig.ROUTES, "routes is empty. Name at least one route.");
    }
    config.routes().forEach(this::checkRoute);
    if (config.routes().stream().anyMatch(route -> !route.recipients().isEmpty())) {
      requireSetting(config, NotifyConfig.SMTP_HOST, "a route sends e-mail");
      requireSetting(config, NotifyConfig.EMAIL_FROM, "a route sends e-mail");
    }
    if (!config.stringValue(NotifyConfig.SMTP_USERNAME).isEmpty()) {
      requireSetting(config, NotifyConfig.SMTP_PASSWORD, NotifyConfig.SMTP_USERNAME + " is set");
    } else if (!config.stringValue(NotifyConfig.SMTP_PASSWORD).isEmpty()) {
      requireSetting(config, NotifyConfig.SMTP_USERNAME, NotifyConfig.SMTP_PASSWORD + " is set");
    }
    try {
      config.createSslContext();
    } catch (ConfigException e) {
      errors.add(NotifyConfig.CA_LOCATION, String.valueOf(e.getMessage()));
    }
  }

  private void checkRoute(Route route) {
    String prefix = Route.prefix(route.name());
    if (route.url().isEmpty() && route.recipients().isEmpty()) {
      errors.add(
          NotifyConfig.ROUTES,
          "Route %s has no receiver. Set %s or %s."
              .formatted(route.name(), prefix + Route.URL, prefix + Route.EMAIL_TO));
    }
    if (route.hasNoEventCategories()) {
      errors.add(
          prefix + Route.EVENTS, prefix + Route.EVENTS + " is empty. Name at least one event.");
    }
  }

  private void requireSetting(NotifyConfig config, String key, String because) {
    if (config.stringValue(key).isEmpty()) {
      errors.add(key, "Set " + key + ", since " + because + ".");
    }
  }

  /**
   * The converter must be set on the connector. A plugin cannot see the worker's default converter,
   * which usually fails on Sidetrack's events.
   */
  private void checkConverter(String key, Map<String, String> settings) {
    String name = NotifyValidators.strippedText(settings.get(key));
    if (!ByteArrayConverterSettings.isClassNameOrAlias(name)
        && !STRING_CONVERTER_NAMES.contains(name)) {
      errors.add(key, "Set " + key + " to " + ByteArrayConverterSettings.CLASS_NAME + ".");
    }
  }

  private static String unknownKeyMessage(String key) {
    return key.startsWith("routes.") || key.startsWith("webhook.") || key.equals(Route.EMAIL_TO)
        ? "%s is not a setting. Write routes.<name>.<key>, with a name that is listed in routes and a key from %s."
            .formatted(key, Route.CONFIG_DEF.names())
        : "%s is not a setting. The settings are: %s."
            .formatted(key, NotifyConfig.CONFIG_DEF.names());
  }
}
