package io.sidetrack.connect.console;

import io.sidetrack.connect.triage.health.ConnectorHealth;
import io.sidetrack.connect.triage.health.DeliveryState;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A {@link ConnectorHealth}, as the pages show it. A time of 0 means that there is none.
 *
 * @param label the state in words
 * @param summary a sentence about the connector and its state
 */
record HealthView(
    DeliveryState state,
    String label,
    String summary,
    @Nullable Long lag,
    ConnectorHealth.@Nullable Uncommitted uncommitted,
    long lastDelivery,
    long noProgressSince,
    List<String> details,
    List<String> warnings,
    boolean tasksDiffer,
    List<TaskView> tasks) {

  record TaskView(
      @Nullable Integer id,
      DeliveryState state,
      String label,
      long lag,
      long lastDelivery,
      @Nullable String worker,
      @Nullable String error,
      List<String> partitions) {}

  static HealthView of(ConnectorHealth health, String name) {
    return new HealthView(
        health.state(),
        health.describe(),
        health.summary(name),
        health.lag(),
        health.uncommitted(),
        health.lastDelivery(),
        health.waitingSince(),
        health.details(),
        health.warnings(),
        health.tasksDiffer(),
        health.tasks().stream().map(task -> toView(task, health.describe(task))).toList());
  }

  private static TaskView toView(ConnectorHealth.Task task, String label) {
    return new TaskView(
        task.id(),
        task.state(),
        label,
        task.lag(),
        task.lastDelivery(),
        task.worker(),
        task.error(),
        task.partitions().stream().map(partition -> partition.source().toString()).toList());
  }
}
