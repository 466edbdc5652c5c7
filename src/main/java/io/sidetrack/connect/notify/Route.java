package io.sidetrack.connect.notify;

import static java.util.stream.Collectors.toSet;
import static org.apache.kafka.common.config.ConfigDef.Importance.HIGH;
import static org.apache.kafka.common.config.ConfigDef.Importance.LOW;
import static org.apache.kafka.common.config.ConfigDef.Importance.MEDIUM;
import static org.apache.kafka.common.config.ConfigDef.Type.LIST;
import static org.apache.kafka.common.config.ConfigDef.Type.PASSWORD;
import static org.apache.kafka.common.config.ConfigDef.Type.STRING;

import io.sidetrack.connect.letter.event.Event;
import jakarta.mail.internet.InternetAddress;
import java.net.URI;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import org.apache.kafka.common.config.ConfigDef;
import org.jspecify.annotations.Nullable;

/**
 * One route's settings, under {@code routes.<name>.}: which events it accepts, and where it sends
 * them.
 */
public final class Route {
  static final String TOPICS = "topics.regex";
  static final String CONNECTORS = "connectors.regex";
  static final String EVENTS = "events";
  static final String URL = "webhook.url";
  static final String FORMAT = "webhook.format";
  static final String AUTHORIZATION = "webhook.authorization";
  static final String EMAIL_TO = "email.to";

  public static final ConfigDef CONFIG_DEF =
      new ConfigDef()
          .define(
              URL,
              PASSWORD,
              null,
              NotifyValidators.URL,
              HIGH,
              "The URL to post each notification to.")
          .define(
              FORMAT,
              STRING,
              "json",
              ConfigDef.CaseInsensitiveValidString.in("json", "slack"),
              HIGH,
              "`json` for a program of your own, or `slack` for a Slack incoming webhook.")
          .define(
              AUTHORIZATION,
              PASSWORD,
              null,
              NotifyValidators.HEADER,
              LOW,
              "The value of the request's Authorization header, such as `Bearer TOKEN`.")
          .define(
              EMAIL_TO,
              STRING,
              "",
              NotifyValidators.ADDRESSES,
              HIGH,
              "The addresses to mail each notification to, separated by commas.")
          .define(
              TOPICS,
              STRING,
              "",
              NotifyValidators.REGEX,
              MEDIUM,
              "Accept only events about source topics whose whole name matches. A hold of a whole sink names no topic, so it goes only to routes without this setting.")
          .define(
              CONNECTORS,
              STRING,
              "",
              NotifyValidators.REGEX,
              MEDIUM,
              "Accept only events of connectors whose whole name matches.")
          .define(
              EVENTS,
              LIST,
              "dead-letter,flood,waiting,expired,late-write,hold-began,hold-ended",
              NotifyValidators.EVENT_CATEGORY,
              MEDIUM,
              "The types of event to send. `dropped` and `refused` may be added.");

  private final String name;
  private final Map<String, Object> values;
  private final Optional<Pattern> topics;
  private final Optional<Pattern> connectors;
  private final Set<EventCategory> categories;

  /** Picks the route's own settings out of the connector's parsed settings. */
  Route(String name, Map<String, Object> values) {
    this.name = name;
    this.values = values;
    topics = setting(name, values, TOPICS).map(Pattern::compile);
    connectors = setting(name, values, CONNECTORS).map(Pattern::compile);
    categories =
        values.get(prefix(name) + EVENTS) instanceof List<?> events
            ? events.stream()
                .map(event -> EventCategory.parse(NotifyValidators.strippedText(event)))
                .collect(toSet())
            : Set.of();
  }

  static String prefix(String name) {
    return NotifyConfig.ROUTES + "." + name + ".";
  }

  boolean acceptsCategory(EventCategory category) {
    return categories.contains(category);
  }

  boolean acceptsTopicAndConnector(Event event) {
    return matchesFilter(topics, event.topic()) && matchesFilter(connectors, event.connector());
  }

  String name() {
    return name;
  }

  boolean hasNoEventCategories() {
    return categories.isEmpty();
  }

  Optional<URI> url() {
    return setting(name, values, URL).map(NotifyValidators::parseUrl);
  }

  WebhookFormat format() {
    return WebhookFormat.valueOf(
        setting(name, values, FORMAT).orElseThrow().toUpperCase(Locale.ROOT));
  }

  Optional<String> authorization() {
    return setting(name, values, AUTHORIZATION);
  }

  List<InternetAddress> recipients() {
    return setting(name, values, EMAIL_TO).map(NotifyValidators::parseAddresses).orElse(List.of());
  }

  private static boolean matchesFilter(Optional<Pattern> filter, @Nullable String name) {
    return filter.map(regex -> name != null && regex.matcher(name).matches()).orElse(true);
  }

  private static Optional<String> setting(String name, Map<String, Object> values, String key) {
    return Optional.of(NotifyValidators.strippedText(values.get(prefix(name) + key)))
        .filter(text -> !text.isEmpty());
  }
}
