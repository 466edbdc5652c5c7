package io.sidetrack.connect.store.check;

import io.sidetrack.connect.store.kafka.ClusterAdmin;
import io.sidetrack.connect.store.layout.KafkaCommands;
import io.sidetrack.connect.store.layout.TopicRole;
import java.util.Map;
import java.util.TreeMap;
import org.apache.kafka.clients.admin.Config;
import org.apache.kafka.clients.admin.NewTopic;

/**
 * How the settings of an existing topic compare with what Sidetrack needs.
 *
 * @param violations what is wrong with each setting, worded to follow the topic's name in a
 *     sentence
 * @param changes the settings that would mend the violations
 * @param warnings for each wrong setting that the connector can run with, what that costs
 */
record SettingsCheck(
    Map<String, String> violations, Map<String, String> changes, Map<String, String> warnings) {

  /**
   * A tolerable setting is a violation only if the cluster confirms that it allows better.
   * Otherwise the task could hold for ever, with advice that nobody can follow.
   */
  static SettingsCheck of(ClusterAdmin cluster, TopicRequirement requirement) {
    SettingsCheck check = new SettingsCheck(new TreeMap<>(), new TreeMap<>(), new TreeMap<>());
    if (requirement.role() == TopicRole.EVENTS) {
      return check;
    }
    String name = requirement.name();
    Config config = cluster.awaitTopicConfig(name);
    Map<String, String> found = requirement.findViolations(config);
    if (found.isEmpty()) {
      return check;
    }
    // Kafka validates no settings for a name that is taken, so another name is asked about.
    NewTopic allowed =
        new TopicSettingsNegotiator(cluster)
            .negotiate(requirement.topic(), name + "-check")
            .orElse(null);
    KafkaCommands commands = cluster.clients().errorTranslator().commands();
    found.forEach(
        (setting, violation) -> {
          boolean fixable = allowed != null && requirement.isMetBy(allowed, setting);
          String desired = requirement.desiredValue(setting);
          if (requirement.isInheritedReplayLimit(setting, config)) {
            check.warnings.put(
                setting,
                "Topic %s %s. The connector runs all the same, but a retry or a replay waits if its copy does not fit or has expired. To fix this, run: %s"
                    .formatted(
                        name,
                        violation,
                        commands.alterTopicConfigCommand(name, Map.of(setting, desired))));
          } else if (fixable || !TopicRequirement.isTolerable(setting, config)) {
            check.violations.put(setting, violation);
            check.changes.put(
                setting,
                allowed == null ? desired : allowed.configs().getOrDefault(setting, desired));
          } else {
            check.warnings.put(
                setting,
                "Topic %s %s. %s The connector runs all the same, because %s"
                    .formatted(
                        name,
                        violation,
                        TopicSettingsNegotiator.costOf(setting),
                        allowed != null
                            ? "the cluster allows nothing better."
                            : "the cluster may allow nothing better. If it does, run: "
                                + commands.alterTopicConfigCommand(
                                    name, Map.of(setting, desired))));
          }
        });
    return check;
  }
}
