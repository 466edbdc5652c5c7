package io.sidetrack.connect.store.check;

import static java.util.stream.Collectors.joining;

import io.sidetrack.connect.store.ClusterException;
import io.sidetrack.connect.store.check.TopicOwnership.Status;
import io.sidetrack.connect.store.kafka.ClusterAdmin;
import io.sidetrack.connect.store.layout.KafkaCommands;
import io.sidetrack.connect.store.layout.TopicRole;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Whether a connector can use a topic that exists, and if not, what the operator can do. A command
 * that alters the topic is suggested only if the topic is the connector's own.
 *
 * @param problems sentences that say why the topic cannot be used; empty if it can
 * @param fixCommands the commands that mend the problems; empty if the topic needs another name
 * @param warnings for each wrong setting that the connector can run with, what that costs
 */
public record TopicCheck(
    TopicRequirement requirement,
    int partitionCount,
    List<String> problems,
    List<String> fixCommands,
    Map<String, String> warnings) {
  private static final Logger log = LoggerFactory.getLogger(TopicCheck.class);

  public static TopicCheck of(
      ClusterAdmin cluster, TopicRequirement requirement, TopicOwnership ownership) {
    String name = requirement.name();
    int partitionCount = cluster.awaitTopic(name).partitions().size();
    if (ownership.status() != Status.OWN && ownership.status() != Status.GIVEN) {
      List<String> taken = List.of("Topic " + name + " " + ownership.doubt() + ".");
      return new TopicCheck(requirement, partitionCount, taken, List.of(), Map.of());
    }
    KafkaCommands commands = cluster.clients().errorTranslator().commands();
    List<String> faults = new ArrayList<>();
    List<String> fixCommands = new ArrayList<>();
    if (partitionCount < requirement.minPartitions()) {
      faults.add(
          "has %d of the %d partitions that the connector uses"
              .formatted(partitionCount, requirement.minPartitions()));
      fixCommands.add(commands.addPartitionsCommand(name, requirement.minPartitions()));
    }
    SettingsCheck settings = SettingsCheck.of(cluster, requirement);
    faults.addAll(settings.violations().values());
    if (!settings.changes().isEmpty()) {
      fixCommands.add(commands.alterTopicConfigCommand(name, settings.changes()));
    }
    log.debug("Topic {} has {} partitions, and these faults: {}", name, partitionCount, faults);
    return new TopicCheck(
        requirement,
        partitionCount,
        faults.stream().map(fault -> "Topic " + name + " " + fault + ".").toList(),
        ownership.status() == Status.OWN ? fixCommands : List.of(),
        settings.warnings());
  }

  public boolean passed() {
    return problems.isEmpty();
  }

  /** Whether the topic is not the connector's own, so that the remedy is another name. */
  public boolean needsAnotherName() {
    return !passed() && fixCommands.isEmpty();
  }

  /** Names every problem of these checks, so that the operator can fix them all at once. */
  public static ClusterException toException(List<TopicCheck> failed) {
    Stream<String> renames =
        failed.stream()
            .filter(TopicCheck::needsAnotherName)
            .map(check -> adviceToRename(check.requirement.role()))
            .distinct();
    String commands =
        failed.stream().flatMap(check -> check.fixCommands.stream()).collect(joining("; "));
    return new ClusterException(
        failed.stream().flatMap(check -> check.problems.stream()).collect(joining(" ")),
        Stream.concat(
                renames,
                commands.isEmpty() ? Stream.of() : Stream.of("To fix this, run: " + commands))
            .collect(joining(" ")),
        null);
  }

  private static String adviceToRename(TopicRole role) {
    return switch (role) {
      case JOURNAL, RETRY, REPLAY -> "Give the connector another " + role.nameSetting() + ".";
      case DLQ, EVENTS ->
          "Set "
              + role.nameSetting()
              + " to a new name, or to a topic that is meant for Sidetrack.";
    };
  }
}
