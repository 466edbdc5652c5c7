package io.sidetrack.connect.cli.wrap;

import io.sidetrack.connect.config.ByteArrayConverterSettings;
import io.sidetrack.connect.config.WrapperClass;
import io.sidetrack.connect.delivery.port.FloodAction;
import io.sidetrack.connect.profile.BufferedProfile;
import io.sidetrack.connect.profile.RecommendedSetting;
import io.sidetrack.connect.profile.SinkProfile;
import io.sidetrack.connect.profile.SinkProfiles;
import io.sidetrack.connect.profile.UnsafeSetting;
import io.sidetrack.connect.profile.UnwrappedConfig;
import io.sidetrack.connect.sinkconfig.SidetrackSinkConfig;
import io.sidetrack.connect.store.layout.TopicLayout;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import org.apache.kafka.common.config.ConfigException;

/**
 * Turns a sink's config into that of a {@code SidetrackSinkConnector} that wraps the sink, with a
 * note for the user on each change. The connector keeps its name and consumer group, and so its
 * offsets.
 */
public final class ConfigWrapper {
  private static final String FLOOD = "sidetrack.flood";
  private static final Pattern SOURCE_CONNECTOR =
      Pattern.compile(".*Source(Connector)?|org\\.apache\\.kafka\\.connect\\.mirror\\..*");

  /**
   * A placeholder for the connector's name, used if the config has no name. A config may omit the
   * name because the URL of the REST request gives it.
   */
  private static final String NO_NAME = "NAME";

  private final Map<String, String> plain;

  /**
   * A live view of {@link #plain}, in the form that {@link SinkProfile} reads. Each change to that
   * map shows in this view.
   */
  private final UnwrappedConfig sinkConfig;

  private final SinkProfile profile;
  private final List<String> notes = new ArrayList<>();

  private ConfigWrapper(Map<String, String> plain) {
    this.plain = new LinkedHashMap<>(plain);
    sinkConfig = new UnwrappedConfig(this.plain);
    profile = SinkProfiles.forConfig(sinkConfig);
  }

  /**
   * Wraps a sink's plain config. Any {@code sidetrack.*} keys in it are the user's choices, and are
   * kept.
   *
   * @throws ConfigException if the connector cannot be wrapped, or a setting is wrong
   */
  public static RewriteResult wrap(Map<String, String> plain, WorkerSettings worker) {
    return new ConfigWrapper(plain).buildWrappedConfig(worker);
  }

  private RewriteResult buildWrappedConfig(WorkerSettings worker) {
    refuseWhatCannotBeWrapped();
    noteNameAndFixTopicPrefix();
    InheritedSettings inherited = new InheritedSettings(worker, notes);
    inherited.addConverters(plain);
    Map<String, String> clientSettings = inherited.resolveClientSettings(plain);
    ConnectErrorSettings.carryOverReplicationFactor(plain, notes);
    adjustSinkSettings();
    chooseMode();
    defaultFloodActionToHold();

    Map<String, String> wrapped = prefixAndSortKeys(clientSettings);
    SidetrackSinkConfig settings = parseSettings(wrapped);
    settings.warnings().forEach(warning -> notes.add("Warning: " + warning));
    TopicLayout layout = settings.topicLayout();
    ConnectErrorSettings.noteDroppedKeys(plain, layout, notes);
    SubscriptionRewriter.excludeOwnTopics(layout, wrapped, notes);
    if (layout.hasReplayTopic()) {
      SubscriptionRewriter.addReplayTopic(layout.replayTopic(), wrapped, notes);
    }
    ModeSettings.requireSuitable(wrapped, worker);
    warnOfPinnedPluginVersions();
    adviseOrdering();
    notes.add(
        "Sidetrack creates its topics on first start. --setup prints them and the ACLs it needs.");
    return new RewriteResult(wrapped, notes);
  }

  /**
   * Reads the settings as the connector will, so that a mistake shows before deployment. A config
   * that does not suit its mode passes, since it must still be possible to unwrap it.
   */
  public static SidetrackSinkConfig parseSettings(Map<String, String> wrapped) {
    Map<String, String> named = new LinkedHashMap<>(wrapped);
    if (ConnectorKeys.value(wrapped, ConnectorKeys.NAME).isEmpty()) {
      named.put(ConnectorKeys.NAME, NO_NAME);
    }
    return SidetrackSinkConfig.withoutModeCheck(named);
  }

  private void refuseWhatCannotBeWrapped() {
    String sink = ConnectorKeys.value(plain, ConnectorKeys.CONNECTOR_CLASS);
    boolean hasTopics = !SubscriptionRewriter.topics(plain).isEmpty();
    boolean hasTopicsRegex = !ConnectorKeys.value(plain, ConnectorKeys.TOPICS_REGEX).isEmpty();
    if (WrapperClass.isNamedIn(plain)) {
      throw new ConfigException(
          "The connector is wrapped already. Edit its sidetrack.* keys, or see 'sidetrack unwrap'.");
    }
    if (SOURCE_CONNECTOR.matcher(sink).matches()) {
      throw new ConfigException(sink + " is a source connector. Sidetrack wraps sinks only.");
    }
    if (!hasTopics && !hasTopicsRegex) {
      throw new ConfigException(
          "The config has neither topics nor topics.regex, so it is not a sink's. Sidetrack wraps"
              + " sinks only.");
    }
    if (hasTopics && hasTopicsRegex) {
      throw new ConfigException("The config has both topics and topics.regex. Keep one.");
    }
    SinkProfiles.whyNotWrappable(sinkConfig)
        .ifPresent(
            reason -> {
              throw new ConfigException(sink + " cannot be wrapped. " + reason);
            });
  }

  /** One command may wrap many sinks, and only an untested one keeps the opt-in. */
  private void chooseMode() {
    Optional<BufferedProfile> buffered = profile.buffered(sinkConfig);
    buffered.ifPresent(sink -> ModeSettings.chooseBuffered(sink, plain, notes));
    if (buffered.map(BufferedProfile::hasBeenRun).orElse(true)) {
      plain.remove(ConnectorKeys.ALLOW_UNTESTED);
    }
  }

  private void noteNameAndFixTopicPrefix() {
    String name = ConnectorKeys.value(plain, ConnectorKeys.NAME);
    if (name.isEmpty()) {
      notes.add(
          "The config has no name, so NAME stands for it below. Deploy it under the name that it"
              + " has now, which keeps its offsets. With --name, topics.regex is checked too.");
      return;
    }
    notes.add("Kept the name and the consumer group, so the offsets carry on.");
    String prefix = ConnectorKeys.toTopicPrefix(name);
    if (!prefix.equals(name) && plain.putIfAbsent(ConnectorKeys.TOPIC_PREFIX, prefix) == null) {
      notes.add(
          "Set %s=%s: the connector's name is not a legal topic name."
              .formatted(ConnectorKeys.TOPIC_PREFIX, prefix));
    }
  }

  private void adjustSinkSettings() {
    if (!SinkProfiles.knowsSettingsOf(profile)) {
      noteUnknownSink();
    }
    for (RecommendedSetting setting : profile.recommendedSettings(sinkConfig)) {
      if (!setting.isSetIn(sinkConfig)) {
        setSinkSetting(setting.key(), setting.value(), setting.reason());
      }
    }
    for (UnsafeSetting unsafe : profile.unsafeSettings(sinkConfig)) {
      if (unsafe.key().startsWith(ConnectErrorSettings.PREFIX)) {
        // The wrapped config drops all such keys.
        continue;
      }
      String safeValue = unsafe.safeValue();
      if (safeValue == null) {
        notes.add("Warning: " + unsafe.warning());
      } else {
        setSinkSetting(unsafe.key(), safeValue, "otherwise " + unsafe.risk());
      }
    }
    notes.addAll(profile.wrapNotes(sinkConfig));
  }

  private void setSinkSetting(String key, String value, String reason) {
    String before = plain.put(key, value);
    notes.add(
        "Set %s=%s%s: %s."
            .formatted(
                ConnectorKeys.DELEGATE + key,
                value,
                before == null ? "" : " (it was " + before.strip() + ")",
                reason));
  }

  private void noteUnknownSink() {
    notes.add(
        "Left the sink's own settings as they are, since it is not one that we know. Turn off any"
            + " that make it retry, skip or dead-letter records itself.");
  }

  private void defaultFloodActionToHold() {
    if (plain.putIfAbsent(FLOOD, FloodAction.HOLD.toString()) == null) {
      notes.add(
          "Set sidetrack.flood=hold: if the sink refuses 100 records in a row and takes no later"
              + " one, the topic is held, and not emptied into the DLQ. Every worker must run"
              + " Sidetrack 0.2.0 or later, since 0.1.0 refuses a sidetrack. key that it does not"
              + " know.");
    }
  }

  /**
   * Builds the wrapped config. The keys that the worker reads come first, then Sidetrack's keys,
   * and then the sink's keys with the prefix {@code delegate.}.
   */
  private Map<String, String> prefixAndSortKeys(Map<String, String> clientSettings) {
    Map<String, String> wrapped = new LinkedHashMap<>();
    Map<String, String> sidetrackKeys = new LinkedHashMap<>(clientSettings);
    Map<String, String> delegateKeys = new LinkedHashMap<>();
    if (plain.containsKey(ConnectorKeys.NAME)) {
      wrapped.put(ConnectorKeys.NAME, plain.get(ConnectorKeys.NAME));
    }
    wrapped.put(ConnectorKeys.CONNECTOR_CLASS, WrapperClass.NAME);
    plain.forEach(
        (key, value) -> {
          if (ConnectorKeys.isReadByWorker(key)) {
            wrapped.put(key, value);
          } else if (key.startsWith(ConnectorKeys.SIDETRACK)) {
            sidetrackKeys.put(key, value);
          } else if (!key.startsWith(ConnectErrorSettings.PREFIX)) {
            delegateKeys.put(ConnectorKeys.DELEGATE + key, value);
          }
        });
    ByteArrayConverterSettings.CONVERTER_KEYS.forEach(
        converter -> wrapped.put(converter, ByteArrayConverterSettings.CLASS_NAME));
    notes.add(
        "Put the sink's keys under delegate., converters and transforms included. The worker now"
            + " hands Sidetrack raw bytes.");
    wrapped.putAll(sidetrackKeys);
    wrapped.putAll(delegateKeys);
    return wrapped;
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
    if (plain.containsKey(ConnectorKeys.ORDERING)) {
      return;
    }
    notes.add(
        "Left sidetrack.ordering at 'key': a key's later records wait while an earlier one is"
            + " retried, and go ahead once it is dead. "
            + profile
                .writeStyle(sinkConfig)
                .map(
                    style ->
                        "'%s' suits this sink, because %s. Choose it with --ordering %1$s."
                            .formatted(style.suggestedOrdering(), style.reason()))
                .orElse("That suits most sinks. For a ledger, choose --ordering strict."));
  }
}
