package io.sidetrack.connect.sinkconfig;

import static org.apache.kafka.connect.sink.SinkTask.TOPICS_CONFIG;
import static org.apache.kafka.connect.sink.SinkTask.TOPICS_REGEX_CONFIG;

import io.sidetrack.connect.delegate.DelegateConfig;
import io.sidetrack.connect.letter.ordering.Ordering;
import io.sidetrack.connect.profile.BufferedProfile;
import io.sidetrack.connect.profile.SinkProfile;
import io.sidetrack.connect.profile.SinkProfiles;
import io.sidetrack.connect.profile.UnsafeSetting;
import io.sidetrack.connect.profile.UnwrappedConfig;
import io.sidetrack.connect.text.CommaLists;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;
import org.apache.kafka.common.config.ConfigTransformer;

/**
 * Checks that {@code sidetrack.mode} suits the sink, and that the other settings suit the mode. It
 * reads the settings as text, so that it can judge a config that has other mistakes too.
 */
public final class ModeCheck {
  private static final String CONSUMER_OVERRIDE = "consumer.override.";
  private static final String GROUP_PROTOCOL = CONSUMER_OVERRIDE + "group.protocol";
  private static final String ASSIGNORS = CONSUMER_OVERRIDE + "partition.assignment.strategy";
  private static final String EAGER_REBALANCING_REASON =
      "Sidetrack may restart the sink's task while such a group is still rebalancing, and the sink"
          + " would then elect no task to commit.";

  private final Map<String, String> config;
  private final DelegateConfig delegate;
  private final UnwrappedConfig sinkConfig;
  private final SinkProfile profile;
  private final Map<String, String> mistakes = new LinkedHashMap<>();

  private ModeCheck(Map<String, String> config) {
    this.config = config;
    delegate = new DelegateConfig(config);
    sinkConfig = new UnwrappedConfig(delegate.unwrappedConfig());
    profile = SinkProfiles.forConfig(sinkConfig);
  }

  /** Maps the key of each mistake to a message that says how to fix it. */
  public static Map<String, String> findMistakes(Map<String, String> config) {
    ModeCheck check = new ModeCheck(config);
    check.checkAll();
    return check.mistakes;
  }

  private void checkAll() {
    BufferedProfile buffered = profile.buffered(sinkConfig).orElse(null);
    if (buffered != null && delegate.isBuffered()) {
      checkSink(buffered);
      checkSettingsWithoutEffect();
      delegate.replayTopic().ifPresent(this::checkSubscriptions);
    } else if (buffered != null) {
      mistakes.put(
          SinkConfigKeys.DELEGATE_CLASS,
          "This sink keeps its own offsets, so it needs sidetrack.mode=buffered, with"
              + " sidetrack.ordering=none and the replay topic in the subscription. 'sidetrack wrap'"
              + " sets all three.");
    } else if (profile.ownsOffsets(sinkConfig)) {
      mistakes.put(
          SinkConfigKeys.DELEGATE_CLASS,
          "This sink cannot be wrapped. " + SinkProfiles.whyNotWrappable(sinkConfig).orElseThrow());
    } else if (delegate.isBuffered()) {
      mistakes.put(
          SinkConfigKeys.MODE,
          "Remove it, and take the replay topic out of the subscription. The mode 'buffered' is only"
              + " for a sink that Sidetrack knows to keep its own offsets, and with these settings"
              + " this sink is not one.");
    }
  }

  private void checkSink(BufferedProfile buffered) {
    if (!buffered.hasBeenRun() && !Boolean.parseBoolean(value(SinkConfigKeys.ALLOW_UNTESTED))) {
      mistakes.put(
          SinkConfigKeys.ALLOW_UNTESTED,
          ("This sink (%s) has not been run under Sidetrack. It has only been modelled from its"
                  + " source. To use it all the same, try it on data that you can spare, and set"
                  + " %s=true.")
              .formatted(profile.name(), SinkConfigKeys.ALLOW_UNTESTED));
    }
    for (UnsafeSetting unsafe : profile.unsafeSettings(sinkConfig)) {
      mistakes.putIfAbsent(DelegateConfig.PREFIX + unsafe.key(), unsafe.warning());
    }
    if (!value(SinkConfigKeys.ORDERING).equalsIgnoreCase(Ordering.NONE.toString())) {
      mistakes.put(
          SinkConfigKeys.ORDERING,
          "Set sidetrack.ordering=none. Under sidetrack.mode=buffered, a retried or replayed record"
              + " reaches the sink after the later records of its key.");
    }
    if (buffered.commitsToGroup()) {
      checkRebalancingIsEager();
    }
  }

  /** A group rebalances cooperatively only if every one of its assignors can. */
  private void checkRebalancingIsEager() {
    if (value(GROUP_PROTOCOL).equalsIgnoreCase("consumer")) {
      mistakes.put(
          GROUP_PROTOCOL, "Set " + GROUP_PROTOCOL + "=classic. " + EAGER_REBALANCING_REASON);
    }
    List<String> assignors = CommaLists.split(value(ASSIGNORS));
    if (!assignors.isEmpty() && assignors.stream().allMatch(name -> name.contains("Cooperative"))) {
      mistakes.put(
          ASSIGNORS,
          "Set %s=org.apache.kafka.clients.consumer.RangeAssignor, or another assignor that is not cooperative. %s"
              .formatted(ASSIGNORS, EAGER_REBALANCING_REASON));
    }
  }

  private void checkSettingsWithoutEffect() {
    String inPlace = value(SinkConfigKeys.IN_PLACE);
    if (!inPlace.isEmpty() && !inPlace.equals("false")) {
      mistakes.put(
          SinkConfigKeys.IN_PLACE,
          "Remove it. Under sidetrack.mode=buffered, no record keeps its place once it has failed.");
    }
    if (!value(SinkConfigKeys.BLOCKING_ATTEMPTS).matches("0*")) {
      mistakes.put(
          SinkConfigKeys.BLOCKING_ATTEMPTS,
          "Remove it. There are no blocking retries under sidetrack.mode=buffered. For a prompt"
              + " retry, begin sidetrack.retry.delays with a short delay.");
    }
  }

  private void checkSubscriptions(String replayTopic) {
    String regex = value(TOPICS_REGEX_CONFIG);
    List<String> topics = CommaLists.split(value(TOPICS_CONFIG));
    String reason = " Retried and replayed records reach the sink through that topic.";
    if (!regex.isEmpty()) {
      if (isJudgeable(regex) && !replayTopic.matches(regex)) {
        mistakes.put(
            TOPICS_REGEX_CONFIG,
            "Make it match %s too, by putting %s| in front of it.%s"
                .formatted(replayTopic, DelegateConfig.patternOf(replayTopic), reason));
      }
    } else if (!topics.contains(replayTopic)) {
      mistakes.put(TOPICS_CONFIG, "Add " + replayTopic + " to the list." + reason);
    } else if (topics.stream().allMatch(replayTopic::equals)) {
      mistakes.put(TOPICS_CONFIG, "Add the source topics. " + replayTopic + " is Sidetrack's own.");
    }

    String advice = "Leave out %s. The sink sees a replayed record under its source topic's name.";
    String sinkTopicsKey = DelegateConfig.PREFIX + TOPICS_CONFIG;
    if (CommaLists.split(value(sinkTopicsKey)).contains(replayTopic)) {
      mistakes.put(sinkTopicsKey, advice.formatted(replayTopic));
    }
    String sinkRegexKey = DelegateConfig.PREFIX + TOPICS_REGEX_CONFIG;
    if (isJudgeable(value(sinkRegexKey)) && replayTopic.matches(value(sinkRegexKey))) {
      mistakes.put(sinkRegexKey, advice.formatted(replayTopic));
    }
  }

  /**
   * The worker reports a pattern that does not compile, and only the worker can resolve a config
   * provider's reference.
   */
  private static boolean isJudgeable(String regex) {
    try {
      Pattern.compile(regex);
      return !ConfigTransformer.DEFAULT_PATTERN.matcher(regex).find();
    } catch (PatternSyntaxException e) {
      return false;
    }
  }

  private String value(String key) {
    return Objects.toString(config.get(key), "").strip();
  }
}
