package io.sidetrack.connect.console;

import io.sidetrack.connect.triage.health.ConnectorHealth;
import io.sidetrack.connect.triage.health.DeliveryState;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A {@link ConnectorHealth}, as the pages show it. A time of 0 means that there is none.
 *
 * @param label the state in words
 * @param severity a number that is higher for a state that needs attention sooner
 */
record HealthView(
    DeliveryState state,
    String label,
    int severity,
    @Nullable Long lag,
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

  static HealthView of(ConnectorHealth health) {
    return new HealthView(
        health.state(),
        health.describe(),
        severityOf(health.state()),
        health.lag(),
        health.lastDelivery(),
        health.waitingSince(),
        health.details(),
        health.warnings(),
        health.tasksDiffer(),
        health.tasks().stream().map(task -> toView(task, health.describe(task))).toList());
  }

  /**
   * A retired connector has no records to deliver, so it ranks below every one that has trouble.
   */
  private static int severityOf(DeliveryState state) {
    if (state.isHealthy()) {
      return 0;
    }
    return state.isRetired() ? 1 : state.ordinal();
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
