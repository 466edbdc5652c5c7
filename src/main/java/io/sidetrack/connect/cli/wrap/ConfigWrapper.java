package io.sidetrack.connect.cli.wrap;

import io.sidetrack.connect.config.ByteArrayConverterSettings;
import io.sidetrack.connect.config.OffsetOwners;
import io.sidetrack.connect.delivery.port.FloodAction;
import io.sidetrack.connect.sinkconfig.SidetrackSinkConfig;
import io.sidetrack.connect.store.layout.TopicLayout;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.apache.kafka.common.config.ConfigException;

/** Turns a sink's config into the wrapped one. The name and the group stay, and so the offsets. */
public final class ConfigWrapper {
  private static final String WRAPPER = "io.sidetrack.connect.SidetrackSinkConnector";
  private static final String ORDERING = "sidetrack.ordering";
  private static final String FLOOD = "sidetrack.flood";
  private static final String PREFIX = "sidetrack.topic.prefix";
  private static final Pattern SOURCE =
      Pattern.compile(".*Source(Connector)?|org\\.apache\\.kafka\\.connect\\.mirror\\..*");

  /** Stands in for a name that only the request's URL will give. */
  private static final String NO_NAME = "NAME";

  private final Map<String, String> plain;
  private final List<String> notes = new ArrayList<>();

  private ConfigWrapper(Map<String, String> plain) {
    this.plain = new LinkedHashMap<>(plain);
  }

  /** Wraps a plain config. Any {@code sidetrack.*} keys in it are the user's choices, and win. */
  public static RewriteResult wrap(Map<String, String> plain, WorkerSettings worker) {
    return new ConfigWrapper(plain).buildWrappedConfig(worker);
  }

  public static boolean isWrapped(Map<String, String> config) {
    return List.of(WRAPPER, "SidetrackSinkConnector", "SidetrackSink")
        .contains(ConnectorKeys.value(config, ConnectorKeys.CONNECTOR_CLASS));
  }

  private RewriteResult buildWrappedConfig(WorkerSettings worker) {
    refuseWhatCannotBeWrapped();
    keepConnectorName();
    InheritedSettings inheritance = new InheritedSettings(worker, notes);
    inheritance.addConverters(plain);
    Map<String, String> clientSettings = inheritance.clientSettings(plain);
    ConnectErrorSettings.carryOverReplicationFactor(plain, notes);
    KnownSink.of(plain).ifPresentOrElse(this::applyRecommendedSettings, this::noteUnknownSink);
    setFloodActionToHold();

    Map<String, String> wrapped = prefixAndSortKeys(clientSettings);
    SidetrackSinkConfig settings = settingsOf(wrapped);
    settings.warnings().forEach(warning -> notes.add("Warning: " + warning));
    TopicLayout layout = settings.topicLayout();
    ConnectErrorSettings.noteDroppedKeys(plain, layout, notes);
    SubscriptionRewriter.excludeOwnTopics(layout, wrapped, notes);
    warnOfPinnedPluginVersions();
    adviseOrdering();
    notes.add(
        "Sidetrack creates its topics on first start. --setup prints them and the ACLs it needs.");
    return new RewriteResult(wrapped, notes);
  }

  /** Reads the settings as the connector will, so that a mistake in them shows now. */
  static SidetrackSinkConfig settingsOf(Map<String, String> wrapped) {
    Map<String, String> named = new LinkedHashMap<>(wrapped);
    if (ConnectorKeys.value(wrapped, ConnectorKeys.NAME).isEmpty()) {
      named.put(ConnectorKeys.NAME, NO_NAME);
    }
    return new SidetrackSinkConfig(named);
  }

  private void refuseWhatCannotBeWrapped() {
    String sink = ConnectorKeys.value(plain, ConnectorKeys.CONNECTOR_CLASS);
    boolean listed = !SubscriptionRewriter.topics(plain).isEmpty();
    boolean matched = !ConnectorKeys.value(plain, ConnectorKeys.TOPICS_REGEX).isEmpty();
    if (isWrapped(plain)) {
      throw new ConfigException(
          "The connector is wrapped already. Edit its sidetrack.* keys, or see 'sidetrack unwrap'.");
    }
    if (SOURCE.matcher(sink).matches()) {
      throw new ConfigException(sink + " is a source connector. Sidetrack wraps sinks only.");
    }
    if (!listed && !matched) {
      throw new ConfigException(
          "The config has neither topics nor topics.regex, so it is not a sink's. Sidetrack wraps"
              + " sinks only.");
    }
    if (listed && matched) {
      throw new ConfigException("The config has both topics and topics.regex. Keep one.");
    }
    if (OffsetOwners.owns(plain)) {
      throw new ConfigException(sink + " cannot be wrapped. " + OffsetOwners.ADVICE);
    }
  }

  private void keepConnectorName() {
    String name = ConnectorKeys.value(plain, ConnectorKeys.NAME);
    if (name.isEmpty()) {
      notes.add(
          "The config has no name, so NAME stands for it below. Deploy it under the name that it"
              + " has now, which keeps its offsets. With --name, topics.regex is checked too.");
      return;
    }
    notes.add("Kept the name " + name + " and the consumer group, so the offsets carry on.");
    String prefix = name.replaceAll("[^a-zA-Z0-9._-]", "_");
    if (!prefix.equals(name) && plain.putIfAbsent(PREFIX, prefix) == null) {
      notes.add("Set %s=%s: the connector's name cannot be a topic's.".formatted(PREFIX, prefix));
    }
  }

  private void applyRecommendedSettings(KnownSink sink) {
    for (KnownSink.Setting setting : sink.settings()) {
      if (!setting.isIn(plain)) {
        String before = plain.put(setting.key(), setting.value());
        notes.add(
            "Set %s=%s%s: %s."
                .formatted(
                    ConnectorKeys.DELEGATE + setting.key(),
                    setting.value(),
                    before == null ? "" : " (it was " + before.strip() + ")",
                    setting.reason()));
      }
    }
  }

  private void noteUnknownSink() {
    notes.add(
        "Left the sink's own settings as they are, since it is not one that we know. Turn off any"
            + " that make it retry, skip or dead-letter records itself.");
  }

  private void setFloodActionToHold() {
    if (plain.putIfAbsent(FLOOD, FloodAction.HOLD.toString()) == null) {
      notes.add(
          "Set sidetrack.flood=hold: if the sink refuses 100 records in a row and takes no later"
              + " one, the topic is held, and not emptied into the DLQ. Every worker must run"
              + " Sidetrack 0.2.0 or later, since 0.1.0 refuses a sidetrack. key that it does not"
              + " know.");
    }
  }

  /** What the worker reads comes first, then Sidetrack's keys, then the sink's. */
  private Map<String, String> prefixAndSortKeys(Map<String, String> clientSettings) {
    Map<String, String> workers = new LinkedHashMap<>();
    Map<String, String> ours = new LinkedHashMap<>(clientSettings);
    Map<String, String> sinks = new LinkedHashMap<>();
    if (plain.containsKey(ConnectorKeys.NAME)) {
      workers.put(ConnectorKeys.NAME, plain.get(ConnectorKeys.NAME));
    }
    workers.put(ConnectorKeys.CONNECTOR_CLASS, WRAPPER);
    plain.forEach(
        (key, value) -> {
          if (ConnectorKeys.isReadByWorker(key)) {
            workers.put(key, value);
          } else if (key.startsWith(ConnectorKeys.SIDETRACK)) {
            ours.put(key, value);
          } else if (!key.startsWith(ConnectErrorSettings.PREFIX)) {
            sinks.put(ConnectorKeys.DELEGATE + key, value);
          }
        });
    ByteArrayConverterSettings.CONVERTER_KEYS.forEach(
        converter -> workers.put(converter, ByteArrayConverterSettings.CLASS_NAME));
    notes.add(
        "Put the sink's keys under delegate., converters and transforms included. The worker now"
            + " hands Sidetrack raw bytes.");
    workers.putAll(ours);
    workers.putAll(sinks);
    return workers;
  }

  private void warnOfPinnedPluginVersions() {
    plain.keySet().stream()
        .filter(key -> key.endsWith(".plugin.version"))
        .forEach(
            key ->
                notes.add(
                    "Warning: %s has no effect under the wrapper, which loads the highest version installed."
                        .formatted(key)));
  }

  private void adviseOrdering() {
    if (plain.containsKey(ORDERING)) {
      return;
    }
    notes.add(
        "Left sidetrack.ordering at 'key': a key's later records wait while an earlier one is"
            + " retried, and go ahead once it is dead. "
            + KnownSink.of(plain)
                .flatMap(sink -> sink.writes(plain))
                .map(
                    writes ->
                        "'%s' suits this sink, because %s. Choose it with --ordering %1$s."
                            .formatted(writes.ordering, writes.reason))
                .orElse("That suits most sinks. For a ledger, choose --ordering strict."));
  }
}
