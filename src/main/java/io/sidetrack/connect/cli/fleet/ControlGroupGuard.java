package io.sidetrack.connect.cli.fleet;

import io.sidetrack.connect.cli.fleet.ConnectorControl.Condition;
import io.sidetrack.connect.profile.BufferedProfile.ControlGroup;
import io.sidetrack.connect.store.ClusterException;
import io.sidetrack.connect.store.tools.ClusterClient;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps the stop of a plain sink from cutting its very first commit in two.
 *
 * <p>Iceberg's tasks commit their offsets when they announce their files in the control topic, and
 * the control group commits only once those files are in the table. A group that has never
 * committed starts again at the end of that topic, so the files would be lost.
 */
final class ControlGroupGuard {
  private static final Logger log = LoggerFactory.getLogger(ControlGroupGuard.class);

  private final ClusterClient cluster;
  private final String connectorGroup;
  private final ControlGroup control;
  private Map<TopicPartition, Long> endsWithoutOffset = Map.of();
  private Map<TopicPartition, OffsetAndMetadata> commitsBeforeStop = Map.of();

  ControlGroupGuard(ClusterClient cluster, String connectorGroup, ControlGroup control) {
    this.cluster = cluster;
    this.connectorGroup = connectorGroup;
    this.control = control;
  }

  /**
   * The condition to wait for before the stop: the first commit has either ended or not begun. The
   * ends are read first, so that they lie below whatever a later commit announces.
   */
  Optional<String> beforeStop() {
    try {
      Map<TopicPartition, Long> ends =
          new HashMap<>(cluster.lastStableOffsets(cluster.partitionsOf(control.topic())));
      commitsBeforeStop = cluster.committedOffsets(connectorGroup);
      Map<TopicPartition, OffsetAndMetadata> controlCommits =
          cluster.committedOffsets(control.group());
      ends.keySet().removeAll(controlCommits.keySet());
      endsWithoutOffset = ends;
      return Condition.unless(
          commitsBeforeStop.isEmpty()
              || !controlCommits.isEmpty()
              || !cluster.groupHasMembers(control.group()),
          "the sink has not finished its first commit, and a stop could lose its records");
    } catch (ClusterException e) {
      if (!e.isForbidden()) {
        throw e;
      }
      log.debug("The group {} is not checked, for lack of an ACL", control.group());
      endsWithoutOffset = Map.of();
      return Optional.empty();
    }
  }

  /**
   * The condition to wait for once the tasks have ended. If a commit began meanwhile, it gives the
   * control group offsets from which that commit is finished.
   */
  Optional<String> afterStop() {
    if (endsWithoutOffset.isEmpty()
        || cluster.committedOffsets(connectorGroup).equals(commitsBeforeStop)) {
      return Optional.empty();
    }
    Map<TopicPartition, Long> offsets = new HashMap<>(endsWithoutOffset);
    offsets.keySet().removeAll(cluster.committedOffsets(control.group()).keySet());
    log.debug(
        "A commit began during the stop, so {} gets the offsets {}", control.group(), offsets);
    return Condition.unless(
        offsets.isEmpty() || cluster.commitUnlessGroupHasMembers(control.group(), offsets),
        "the sink's group " + control.group() + " still has members");
  }
}
