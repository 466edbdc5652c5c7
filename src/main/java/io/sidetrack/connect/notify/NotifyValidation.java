package io.sidetrack.connect.notify;

import io.sidetrack.connect.config.Faults;
import io.sidetrack.connect.config.RawBytes;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.common.config.Config;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigException;

/** Finds the faults in a notifier's settings. Most would otherwise show only as silence. */
public final class NotifyValidation {
  private static final List<String> OUR_PREFIXES =
      List.of("routes.", "digest.", "cli.", "email.", "smtp.", "webhook.");
  private static final Set<String> STRINGS =
      Set.of("org.apache.kafka.connect.storage.StringConverter", "StringConverter", "String");

  private final Faults faults;

  private NotifyValidation(Map<String, String> settings) {
    ConfigDef definition = NotifyConfig.definitionFor(settings);
    faults = new Faults(definition, settings);
    if (faults.isEmpty()) {
      checkWhole(new NotifyConfig(settings));
    }
    for (String key : settings.keySet()) {
      if (OUR_PREFIXES.stream().anyMatch(key::startsWith) && !definition.names().contains(key)) {
        faults.add(key, unknown(key));
      }
    }
    checkConverter("key.converter", settings);
    checkConverter("value.converter", settings);
  }

  public static Config validate(Map<String, String> settings) {
    return new NotifyValidation(settings).faults.toConfig();
  }

  /** Throws a {@link ConfigException} that lists every fault, if there is any. */
  public static void require(Map<String, String> settings) {
    new NotifyValidation(settings).faults.requireNone();
  }

  private void checkWhole(NotifyConfig config) {
    if (config.routes().isEmpty()) {
      faults.add(NotifyConfig.ROUTES, "routes is empty. Name at least one.");
    }
    config.routes().forEach(this::checkRoute);
    if (config.routes().stream().anyMatch(route -> !route.recipients().isEmpty())) {
      need(config, NotifyConfig.HOST, "a route sends e-mail");
      need(config, NotifyConfig.FROM, "a route sends e-mail");
    }
    if (!config.text(NotifyConfig.USERNAME).isEmpty()) {
      need(config, NotifyConfig.SMTP_PASSWORD, NotifyConfig.USERNAME + " is set");
    } else if (!config.text(NotifyConfig.SMTP_PASSWORD).isEmpty()) {
      need(config, NotifyConfig.USERNAME, NotifyConfig.SMTP_PASSWORD + " is set");
    }
    try {
      config.trust();
    } catch (ConfigException e) {
      faults.add(NotifyConfig.CA, String.valueOf(e.getMessage()));
    }
  }

  private void checkRoute(Route route) {
    String prefix = Route.prefix(route.name());
    if (route.url().isEmpty() && route.recipients().isEmpty()) {
      faults.add(
          NotifyConfig.ROUTES,
          "Route %s has no receiver. Set %s or %s."
              .formatted(route.name(), prefix + Route.URL, prefix + Route.TO));
    }
    if (route.takesNothing()) {
      faults.add(
          prefix + Route.EVENTS, prefix + Route.EVENTS + " is empty. Name at least one event.");
    }
  }

  private void need(NotifyConfig config, String key, String because) {
    if (config.text(key).isEmpty()) {
      faults.add(key, "Set " + key + ", since " + because + ".");
    }
  }

  /** A plugin cannot see the worker's default, which is usually one that fails on events. */
  private void checkConverter(String key, Map<String, String> settings) {
    String name = Checks.text(settings.get(key));
    if (!RawBytes.isNamedBy(name) && !STRINGS.contains(name)) {
      faults.add(key, "Set " + key + " to " + RawBytes.CONVERTER + ".");
    }
  }

  private static String unknown(String key) {
    return key.startsWith("routes.") || key.startsWith("webhook.") || key.equals(Route.TO)
        ? "%s is not a setting. Write routes.<name>.<key>, with a name that is listed in routes and one of %s."
            .formatted(key, Route.CONFIG_DEF.names())
        : "%s is not a setting. These are: %s.".formatted(key, NotifyConfig.CONFIG_DEF.names());
  }
}
