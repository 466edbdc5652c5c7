package io.sidetrack.connect.cli.wrap;

import io.sidetrack.connect.config.ByteArrayConverterSettings;
import io.sidetrack.connect.config.WrapperClass;
import io.sidetrack.connect.delegate.DelegateConfig;
import io.sidetrack.connect.profile.RecommendedSetting;
import io.sidetrack.connect.profile.SinkProfile;
import io.sidetrack.connect.profile.SinkProfiles;
import io.sidetrack.connect.profile.UnsafeSetting;
import io.sidetrack.connect.profile.UnwrappedConfig;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.config.ConfigException;

/**
 * Turns a wrapped connector's config back into the plain config of its sink, with a note for the
 * user on each change.
 */
public final class ConfigUnwrapper {
  private ConfigUnwrapper() {}

  public static RewriteResult unwrap(Map<String, String> wrapped) {
    return unwrap(wrapped, ConnectorKeys.value(wrapped, ConnectorKeys.NAME));
  }

  /** Unwraps a config that may lack the connector's name, which the replay topic has in its own. */
  public static RewriteResult unwrap(Map<String, String> wrapped, String name) {
    if (!WrapperClass.isNamedIn(wrapped)
        || ConnectorKeys.value(wrapped, ConnectorKeys.DELEGATE + ConnectorKeys.CONNECTOR_CLASS)
            .isEmpty()) {
      throw new ConfigException(
          "The config is not a wrapped connector's: it has no delegate.connector.class under"
              + " SidetrackSinkConnector. Give the config that the connector runs with now.");
    }
    Map<String, String> plain = new LinkedHashMap<>();
    List<String> notes = new ArrayList<>();
    List<String> dropped = new ArrayList<>();
    wrapped.forEach(
        (key, value) -> {
          if (ConnectorKeys.isReadByWorker(key)) {
            plain.put(key, value);
          } else if (key.equals(ConnectorKeys.CONNECTOR_CLASS)) {
            plain.put(key, ConnectorKeys.value(wrapped, ConnectorKeys.DELEGATE + key));
          } else if (!key.startsWith(ConnectorKeys.DELEGATE)) {
            dropped.add(key);
          } else if (ConnectorKeys.isReadByWorker(key.substring(ConnectorKeys.DELEGATE.length()))) {
            notes.add("Dropped " + key + ": the connector's own subscription and name apply.");
          } else {
            plain.put(key.substring(ConnectorKeys.DELEGATE.length()), value);
          }
        });
    dropped.removeAll(ByteArrayConverterSettings.CONVERTER_KEYS);
    notes.add("Dropped the wrapper's converters, and " + String.join(", ", dropped) + ".");
    Map<String, String> named = new LinkedHashMap<>(wrapped);
    named.put(ConnectorKeys.NAME, name);
    new DelegateConfig(named)
        .replayTopic()
        .ifPresent(topic -> SubscriptionRewriter.removeReplayTopic(topic, plain, notes));
    removeWrapperOnlySettings(plain, notes);
    notes.addAll(notesOfProfile(plain));
    plain.forEach(
        (key, value) -> {
          if (value.strip().startsWith("io.sidetrack.")) {
            notes.add(key + " is one of Sidetrack's classes, so leave the plugin installed.");
          }
        });
    notes.add(
        "The plain config has no errors.* keys, so a bad record will stop the task. Add those that"
            + " it had before it was wrapped.");
    return new RewriteResult(plain, notes);
  }

  /**
   * The config that the sink had before it was wrapped. Sidetrack's topics did not exist then, so
   * its {@code topics.regex} may have to be narrowed.
   */
  public static RewriteResult restore(Map<String, String> before, Map<String, String> wrapped) {
    Map<String, String> plain = new LinkedHashMap<>(before);
    List<String> notes = new ArrayList<>(List.of("Took the config that was saved by wrap."));
    SubscriptionRewriter.narrowRegex(
        ConfigWrapper.parseSettings(wrapped).topicLayout(), plain, notes);
    notes.addAll(notesOfProfile(plain));
    return new RewriteResult(plain, notes);
  }

  private static List<String> notesOfProfile(Map<String, String> plain) {
    UnwrappedConfig sinkConfig = new UnwrappedConfig(plain);
    return SinkProfiles.forConfig(sinkConfig).unwrapNotes(sinkConfig);
  }

  /**
   * Removes the settings that would harm the sink on its own. An unsafe value of such a key goes
   * too, because the {@code wrap} of an earlier release may have set it.
   */
  private static void removeWrapperOnlySettings(Map<String, String> plain, List<String> notes) {
    UnwrappedConfig sinkConfig = new UnwrappedConfig(plain);
    SinkProfile profile = SinkProfiles.forConfig(sinkConfig);
    List<UnsafeSetting> unsafe = profile.unsafeSettings(sinkConfig);
    List<String> removed = new ArrayList<>();
    for (RecommendedSetting setting : profile.recommendedSettings(sinkConfig)) {
      String key = setting.key();
      boolean madeByWrap =
          setting.isSetIn(sinkConfig) || unsafe.stream().anyMatch(other -> other.key().equals(key));
      if (setting.onlyWhileWrapped() && madeByWrap) {
        removed.add(key);
        String value = plain.remove(key);
        if (value != null) {
          notes.add(
              "Dropped %s=%s, which suits only a wrapped sink.".formatted(key, value.strip()));
        }
      }
    }
    unsafe.stream()
        .filter(setting -> !removed.contains(setting.key()))
        .forEach(
            setting ->
                notes.add("Warning: " + setting.warning().replace(ConnectorKeys.DELEGATE, "")));
  }
}
